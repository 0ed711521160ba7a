"""An upload between its page and the worker: interruptions, repeats, erasure and expiry."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone

from feedback.gaps.models import Report
from feedback.gaps.transfer import importing
from kebivo.site.erasure import erase
from kebivo.site.imports import pages, working
from kebivo.site.imports.changes import drop_old_imports
from kebivo.site.imports.working import MOST_TRIES, import_waiting, preview_waiting
from kebivo.site.models import Import, ImportFile
from tests.support.conversations import LEAVE
from tests.support.uploads import ADD, CHATS, LOG, TICKETS


def test_the_worker_leaves_an_upload_that_its_page_is_previewing(upload, monkeypatch):
    readings, read = [], working.read_preview

    def read_as_the_worker_comes(*args):
        readings.append(args)
        if len(readings) == 1:
            preview_waiting()
        return read(*args)

    monkeypatch.setattr(working, "read_preview", read_as_the_worker_comes)

    assert (upload(TICKETS).row.state, len(readings)) == ("preview", 1)


def test_a_form_sent_twice_stores_one_file_and_another_file_is_not_taken_for_it(administrator, signed_in, project):
    client = signed_in(administrator)

    for name in ("a.csv", "a.csv", "b.csv"):
        client.post(ADD, {"project": project.pk, "file": SimpleUploadedFile(name, TICKETS.encode()), "_ticket": "one"})

    assert sorted(Import.objects.values_list("name", flat=True)) == ["a.csv", "b.csv"]


def test_a_large_files_preview_is_left_to_the_worker(upload, monkeypatch):
    monkeypatch.setattr(pages, "READ_AT_ONCE", 10)
    tickets = upload(TICKETS)
    assert "Reading the file" in tickets.page
    assert "No worker is running. It goes on" in tickets.page

    preview_waiting()

    assert "2 questions to import" in tickets.page


def between_batches(monkeypatch, event):
    """Has `event` happen just before the second row is stored."""
    store, calls = importing.group_imported, []

    def interrupted(*args):
        calls.append(args)
        if len(calls) == 2:
            event()
        return store(*args)

    monkeypatch.setattr(importing, "BATCH_SIZE", 1)
    monkeypatch.setattr(importing, "group_imported", interrupted)


def test_an_import_that_is_cut_off_goes_on_and_counts_all(upload, monkeypatch):
    def outage():
        raise OperationalError

    tickets = upload(TICKETS)
    between_batches(monkeypatch, outage)
    with pytest.raises(OperationalError):
        tickets.finish()
    assert "Imported 1 of 3" in tickets.page

    import_waiting()

    assert ("2 questions imported" in tickets.page, Report.objects.count()) == (True, 2)


def test_a_file_that_kills_the_worker_blocks_no_other(upload):
    fatal, sound = upload(CHATS), upload(TICKETS)
    fatal.press("import")
    Import.objects.filter(state="running").update(tries=MOST_TRIES)

    sound.finish()

    assert (fatal.row.state, sound.row.state, ImportFile.objects.count()) == ("stopped", "done", 0)


def test_an_erasure_takes_the_files_that_name_the_person(upload):
    theirs, others = upload(TICKETS.encode("utf-16")), upload(LOG)

    erase(user="bob", is_dry=True)
    assert ImportFile.objects.count() == 2
    erase(user="bob")

    assert (theirs.row.state, theirs.row.preview, others.row.state) == ("stopped", {}, "preview")
    assert list(ImportFile.objects.values_list("pk", flat=True)) == [others.row.pk]


def test_an_erasure_also_takes_what_the_worker_was_just_storing(upload, monkeypatch):
    tickets = upload(TICKETS)
    between_batches(monkeypatch, lambda: erase(user="bob"))

    assert "Take their rows out" in tickets.finish()

    assert sorted(Report.objects.values_list("question", flat=True)) == ["(text removed)", LEAVE]
    assert "bob" not in repr(list(Import.objects.values()))


def test_a_file_goes_when_it_is_deleted_or_left_for_a_day(upload):
    deleted, left, fresh = upload(TICKETS), upload(CHATS), upload(LOG)
    Import.objects.filter(pk=left.row.pk).update(created_at=timezone.now() - timedelta(hours=25))

    deleted.press("discard")
    drop_old_imports()

    assert [file.upload for file in ImportFile.objects.all()] == list(Import.objects.all()) == [fresh.row]
