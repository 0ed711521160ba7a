import json

import pytest

from audit.conversations import log_files
from audit.conversations.log_files import UNREADABLE, read_records

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
RECORDS = [{"text": f"café {n}"} for n in range(99)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def run(data):
        (tmp_path / "log").write_bytes(data)
        return [value for _, value in read_records(tmp_path / "log")]

    return run


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_lines_are_read_in_any_form_of_unicode(read, encoding):
    assert read(LINES.encode(encoding)) == RECORDS


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_large_document_is_read_in_any_form_of_unicode(read, monkeypatch, encoding):
    monkeypatch.setattr(log_files, "LONGEST_RECORD", 500)

    assert read(json.dumps(RECORDS, ensure_ascii=False, indent=1).encode(encoding)) == RECORDS


def test_one_bad_byte_spoils_one_character(read):
    assert read(b'{"text": "a\x81b"}\n' + LINES.encode()) == [{"text": "a\ufffdb"}, *RECORDS]


@pytest.mark.parametrize("count", [1, 50, 5000])
def test_zeros_left_by_log_rotation_spoil_one_line(read, count):
    assert read(bytes(count) + b"\n" + LINES.encode()) == [UNREADABLE, *RECORDS]


def test_a_short_utf16_log_that_is_being_written_keeps_its_whole_lines(read):
    assert read('{"n": 1}\n{"n": 2}\n{"n"'.encode("utf-16")[:-1]) == [{"n": 1}, {"n": 2}]
