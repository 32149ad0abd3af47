"""Decoding users' files, and removing control codes."""

import pytest

from envbuild.util.text import decode, printable, without_escapes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_file_gives_the_same_text_however_it_was_saved(encoding, newline):
    assert decode(f"torch{newline}# café{newline}".encode(encoding)) == "torch\n# café\n"


def test_invalid_bytes_are_replaced():
    assert decode("# café".encode("cp1252")) == "# caf\ufffd"


def test_colours_and_window_titles_are_removed():
    assert without_escapes("\x1b]0;title\x07\x1b[1;31merror\x1b[0m") == "error"


def test_unprintable_characters_are_removed_or_replaced():
    assert printable("a\x1b\x9b\u202eb\n") == "ab"
    assert printable("a\x1bb\n", keep="\n", replacement="?") == "a?b\n"
