"""When the source of a project's own package counts as changed."""

import pytest

from builder.model import labels
from builder.project import Goal
from builder.project.code import with_code
from builder.store.files import Store


@pytest.fixture
def read(plan, write, tmp_path):
    for name in ("a/setup.py", "a/a/__init__.py", "a/k.cpp", "b/setup.py", "b/k.cpp"):
        write(name, "")
    goal, store = Goal(plan("torch\n./a\n./b").plan), Store(tmp_path / ".store")
    return lambda **options: with_code(goal, store, **options)


def changed(before, after):
    return [name for name in before.code if before.code[name] != after.code[name]]


@pytest.mark.parametrize(
    ("edited", "live", "rebuilt"),
    [
        ("a/a/__init__.py", True, []),
        ("a/a/new.py", True, []),
        ("a/a/__init__.py", False, ["a"]),
        ("a/k.cpp", True, ["a"]),
        ("a/k.F90", True, ["a"]),
        ("a/setup_helpers.py", True, ["a"]),
        ("a/src/module.py", True, ["a"]),
        ("b/setup.py", True, ["b"]),
        ("a/second/__init__.py", True, ["a"]),
        ("train.py", False, []),
    ],
)
def test_an_edit_rebuilds_only_what_it_must(read, write, edited, live, rebuilt):
    before = read()
    write(edited, "# edited")
    assert changed(before, read(live=live)) == rebuilt


def test_an_image_of_other_code_does_not_answer(read, write):
    found = {labels.CODE: labels.code_label(read().code)}
    assert read().accepts_builds(found)
    write("b/k.cpp", "// edited")
    assert not read().accepts_builds(found)


@pytest.mark.parametrize(("card", "accepted"), [("8.6", True), ("9.0", False), ("any", False)])
def test_nor_does_one_that_was_compiled_for_other_cards(plan, card, accepted):
    goal = Goal(plan("torch==2.4.1", gpu=True, card=card).plan)
    assert goal.accepts_builds({labels.ARCHITECTURES: "8.0,8.6"}) is accepted
    assert goal.accepts_builds({})
