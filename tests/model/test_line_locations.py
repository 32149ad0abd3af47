"""Shortening a list of names for a message."""

import pytest

from envbuild.model.location import some_of


@pytest.mark.parametrize(
    ("limit", "separator", "expected"),
    [(3, ", ", "a, b, c"), (2, ", ", "a, b and 1 more"), (1, "; ", "a; and 2 more"), (2, "\n", "a\nb\nand 1 more")],
)
def test_the_rest_is_counted(limit, separator, expected):
    assert some_of("abc", limit, separator=separator) == expected


def test_a_name_cannot_control_the_terminal_or_start_a_line():
    assert some_of(["a\x1b[2J", "b\nc"]) == "a[2J, b c"
