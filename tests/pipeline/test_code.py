"""Which edits to a local package need a new image, for `make` and for `run`, and which tag that image gets."""

import json
from dataclasses import replace
from pathlib import Path

import locks
import pytest

from envbuild.cache.content import Cache
from envbuild.model import labels
from envbuild.pipeline import Goal
from envbuild.pipeline.code import local_sources, with_code
from envbuild.pipeline.editable import remember_builds, with_earlier_code
from envbuild.pipeline.tags import own_tag

FILES = ["setup.py", "a/__init__.py", "a/model.py", "a/version.py", "k.cpp", "bin/train", "single.py", "notes.txt"]
READ = ["setup.py", "a/version.py", "k.cpp", "bin/train"]
RECORD = json.dumps({"read": READ, "modules": ["single.py"], "mentioned": ["bin", "tools"]}).encode()


@pytest.fixture
def read(plan, write, tmp_path):
    for name in (*(f"a/{name}" for name in FILES), "b/setup.py", "b/k.cpp"):
        write(name, "")

    def read():
        return with_code(read.goal, read.cache)

    read.goal, read.cache = Goal(plan("torch\n./a\n./b").plan), Cache(tmp_path / ".store")
    return read


def reusable(read):
    return [goal.code for goal in with_earlier_code(read.goal, local_sources(read.goal, live=True), read.cache)]


@pytest.mark.parametrize(
    ("edited", "is_reused"),
    [
        ("a/a/__init__.py", True),
        ("a/a/new.py", True),
        ("a/a/table.json", True),
        ("a/notes.txt", True),
        ("a/single.py", True),
        ("a/experiment.py", True),
        ("a/experiments/first.py", True),
        ("a/tools/convert", False),
        ("a/a/version.py", False),
        ("a/bin/train", False),
        ("a/bin/evaluate", False),
        ("a/k.cpp", False),
        ("a/more/k.F90", False),
        ("a/setup.cfg", False),
        ("a/src/module.py", False),
        ("b/setup.py", False),
        ("a/second/__init__.py", False),
    ],
)
def test_make_takes_every_edit_and_run_those_that_the_build_used(read, write, edited, is_reused):
    before = read()
    remember_builds(before, read.cache, lambda path: RECORD)
    write(edited, "# edited")
    assert [name for name in "ab" if read().code[name] != before.code[name]] == [edited[0]]
    assert reusable(read) == [before.code] * is_reused


@pytest.mark.parametrize(("deleted", "is_reused"), [("a/model.py", True), ("single.py", False), ("bin/train", False)])
def test_run_does_not_keep_a_deleted_file_that_the_checkout_cannot_hide(read, deleted, is_reused):
    remember_builds(read(), read.cache, lambda path: RECORD)
    Path("a", deleted).unlink()
    assert bool(reusable(read)) is is_reused


def test_what_a_build_read_in_one_environment_says_nothing_of_another(read, plan):
    remember_builds(read(), read.cache, lambda path: RECORD)
    assert reusable(read)
    read.goal = Goal(plan("torch\n./a\n./b", build_env=("FAST=1",)).plan)
    assert reusable(read) == []


def test_an_edit_during_the_build_is_not_taken_for_built(read, write):
    built = read()
    write("a/k.cpp", "// edited")
    remember_builds(built, read.cache, lambda path: RECORD)
    assert reusable(read) == []
    write("a/k.cpp", "")
    assert reusable(read) == [built.code]


@pytest.mark.parametrize("record", [None, b"[]", b"\0"])
def test_an_image_with_no_record_of_its_inputs_serves_only_the_same_files(read, record):
    remember_builds(read(), read.cache, lambda path: record)
    assert reusable(read) == []


def test_each_lock_has_its_own_tag():
    other = replace(locks.CPU, layers=locks.CPU.layers | {"python": ()})
    assert other.environment.name == locks.CPU.environment.name
    assert own_tag(Goal(lock=other)) != own_tag(Goal(lock=locks.CPU))


def test_each_gpu_that_packages_may_be_compiled_for_has_its_own_tag(plan):
    def tags(text):
        return {own_tag(Goal(plan(text, gpu=True, card=card).plan)) for card in ("8.0", "8.6", "9.0")}

    assert len(tags("torch==2.4.1\ntorch-scatter")) == 3
    assert tags("torch==2.4.1") == {Goal(plan("torch==2.4.1", gpu=True).plan).environment.name}


def test_each_checkout_of_a_local_package_has_its_own_tag_which_edits_keep(read, write, monkeypatch):
    first = own_tag(read())
    write("a/k.cpp", "// edited")
    assert own_tag(read()) == first
    monkeypatch.chdir("a")
    assert own_tag(read.goal) != first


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
