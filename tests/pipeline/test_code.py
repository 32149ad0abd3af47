"""Which edits to a local package need a new image, for `make` and for `run`, and which tag that image gets."""

import json
from dataclasses import replace
from pathlib import Path

import locks
import pytest
from stages import locked, planned

from envbuild.model import labels
from envbuild.pipeline.packing import pack
from envbuild.pipeline.packing.editable import earlier_archives, record_builds
from envbuild.pipeline.packing.local_packages import local_sources
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.tags import unique_tag
from envbuild.services import Services
from envbuild.util.reporter import SILENT

FILES = ["setup.py", "a/__init__.py", "a/model.py", "a/version.py", "k.cpp", "bin/train", "single.py", "notes.txt"]
READ = ["setup.py", "a/version.py", "k.cpp", "bin/train"]
RECORD = json.dumps({"read": READ, "modules": ["single.py"], "mentioned": ["bin", "tools"]}).encode()


@pytest.fixture
def read(plan, write, tmp_path):
    for name in (*(f"a/{name}" for name in FILES), "b/setup.py", "b/k.cpp"):
        write(name, "")

    def read():
        return pack(read.resolution, SILENT)

    read.services = Services(cache=tmp_path / ".cache")
    read.resolution = planned(plan("torch\n./a\n./b").plan, read.services)
    return read


def reusable(read):
    sources = local_sources(read.resolution, editable=True)
    return [archives.packages for archives in earlier_archives(read.resolution, sources)]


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
    record_builds(read.resolution, before, lambda path: RECORD)
    write(edited, "# edited")
    assert [name for name in "ab" if read().packages[name] != before.packages[name]] == [edited[0]]
    assert reusable(read) == [before.packages] * is_reused


@pytest.mark.parametrize(("deleted", "is_reused"), [("a/model.py", True), ("single.py", False), ("bin/train", False)])
def test_run_does_not_keep_a_deleted_file_that_the_checkout_cannot_hide(read, deleted, is_reused):
    record_builds(read.resolution, read(), lambda path: RECORD)
    Path("a", deleted).unlink()
    assert bool(reusable(read)) is is_reused


def test_what_a_build_read_in_one_environment_says_nothing_of_another(read, plan):
    record_builds(read.resolution, read(), lambda path: RECORD)
    assert reusable(read)
    read.resolution = planned(plan("torch\n./a\n./b", build_env=("FAST=1",)).plan, read.services)
    assert reusable(read) == []


def test_an_edit_during_the_build_is_not_taken_for_built(read, write):
    built = read()
    write("a/k.cpp", "// edited")
    record_builds(read.resolution, built, lambda path: RECORD)
    assert reusable(read) == []
    write("a/k.cpp", "")
    assert reusable(read) == [built.packages]


@pytest.mark.parametrize("record", [None, b"[]", b"\0"])
def test_an_image_with_no_record_of_its_inputs_serves_only_the_same_files(read, record):
    record_builds(read.resolution, read(), lambda path: record)
    assert reusable(read) == []


def test_each_lock_has_its_unique_tag():
    other = replace(locks.CPU, layers=locks.CPU.layers | {"python": ()})
    assert other.environment.name == locks.CPU.environment.name
    assert unique_tag(locked(other)) != unique_tag(locked(locks.CPU))


def test_each_gpu_that_packages_may_be_compiled_for_has_its_unique_tag(plan):
    def tags(text):
        return {unique_tag(planned(plan(text, gpu=True, card=card).plan)) for card in ("8.0", "8.6", "9.0")}

    assert len(tags("torch==2.4.1\ntorch-scatter")) == 3
    assert tags("torch==2.4.1") == {planned(plan("torch==2.4.1", gpu=True).plan).environment.name}


def test_each_checkout_of_a_local_package_has_its_unique_tag_which_edits_keep(read, write, monkeypatch):
    first = unique_tag(read.resolution)
    write("a/k.cpp", "// edited")
    assert unique_tag(read.resolution) == first
    monkeypatch.chdir("a")
    assert unique_tag(read.resolution) != first


def test_an_image_of_other_code_does_not_answer(read, write):
    found = {labels.CODE: labels.code_label(read().packages)}
    assert ImageQuery(read.resolution, read()).matches_sources_and_gpus(found)
    write("b/k.cpp", "// edited")
    assert not ImageQuery(read.resolution, read()).matches_sources_and_gpus(found)


@pytest.mark.parametrize(("card", "accepted"), [("8.6", True), ("9.0", False), ("any", False)])
def test_nor_does_one_that_was_compiled_for_other_cards(plan, card, accepted):
    resolution = planned(plan("torch==2.4.1", gpu=True, card=card).plan)
    assert ImageQuery(resolution).matches_sources_and_gpus({labels.ARCHITECTURES: "8.0,8.6"}) is accepted
    assert ImageQuery(resolution).matches_sources_and_gpus({})
