from kebivo.lib.encoding import decode


def test_one_windows_character_spoils_no_other():
    assert decode("café ".encode() + b"\x96 tea\r\n") == "café – tea\n"
