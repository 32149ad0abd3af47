"""Round trips of the lock format, and the migration from format 1."""

import json
import random
from dataclasses import replace
from datetime import date
from pathlib import Path

import locks
import pytest
from format_1 import as_format_1
from packages import sha256

from envbuild.errors import InvalidLock
from envbuild.model import labels, lockfile
from envbuild.model.lock import Repair, Replacement, SourceBuild

STORED = (Path(__file__).parent / "format-1.lock").read_bytes()
SEEDS = range(100)


def random_lock(seed):
    """Return a valid lock in which each optional part is present or absent at random."""
    rng = random.Random(seed)

    def some(*items):
        return tuple(item for item in items if rng.random() < 0.5)

    lock = rng.choice([locks.CPU, locks.GPU, locks.EXTRAS, locks.ON_BASE])
    packages = some(
        locks.file("a", "git", "ab12.tar", url="ssh://git@git.example/a", revision="fix/é", subdirectory="py"),
        locks.file("b", "index", "b-1.0-py3-none-any.whl", url="https://index.example/simple"),
        replace(locks.file("c", "pypi", "c-1.0.tar.gz"), size=rng.choice([0, 1, 2**40])),
    )
    apt = some(locks.file("git", "debian", "pool/git.deb", snapshot="20260801T000000Z"))
    layers = list((lock.layers | {"packages": packages, "apt": apt}).items())
    rng.shuffle(layers)
    build = SourceBuild(
        "ops", (), dict(some(("MAX_JOBS", '2 "x"'))), dict(some(("CXX", "g++-11"))), some("8.6+PTX"), "src/öps"
    )
    return replace(
        lock,
        snapshots={"debian": "20260713T000000Z"},
        layers=dict(layers),
        repairs=some(Repair("a", "debian", "libgl1"), Repair("b", "date", "numpy 2023-01-01")),
        required=some("a", "b"),
        optional=some("c"),
        as_of=rng.choice([None, date(2024, 6, 1)]),
        builds=some(build),
        architectures=some("7.5", "9.0a"),
        replacements=some(Replacement("tensorflow-cpu", "1.0", "tensorflow")),
        inputs=some("frameworks: tf==2.9", 'requirement: a ; os_name == "é"', "with: b"),
    )


def test_format_2_round_trips():
    for lock in map(random_lock, SEEDS):
        text = lockfile.dumps(lock)
        read = lockfile.loads(text.encode(), "x")
        assert (read, lockfile.dumps(read), lockfile.digest(read)) == (lock, text, lockfile.digest(lock))


@pytest.mark.parametrize(("request_hash", "records_packages"), [(None, False), (None, True), ("a" * 64, True)])
def test_the_migration_preserves_the_files_the_text_and_the_digest(request_hash, records_packages):
    for lock in map(random_lock, SEEDS):
        text = as_format_1(lock, request=request_hash, records_packages=records_packages)
        read = lockfile.loads(text.encode(), "x")
        expected = lock if records_packages else replace(lock, required=(), optional=())
        assert read == replace(expected, inputs=())
        assert (lockfile.dumps(read), lockfile.digest(read)) == (text, sha256(text.encode()))


def test_a_stored_lock_keeps_its_label():
    lock = lockfile.loads(STORED, "x")
    assert lock == replace(locks.EXTRAS, base=locks.ON_BASE.base)
    assert labels.labels_for(lock)[labels.LOCK] == sha256(STORED)


def test_reformatting_a_stored_lock_keeps_its_digest():
    for text in (STORED.replace(b"\n", b"\r\n"), json.dumps(json.loads(STORED), indent=4).encode()):
        assert lockfile.digest(lockfile.loads(text, "x")) == sha256(STORED)


def test_a_lock_stays_in_format_1_until_it_changes():
    lock = lockfile.loads(STORED, "x")
    assert lockfile.dumps(replace(lock, inputs=("with: tqdm",), as_of=None)).encode() == STORED
    repaired = replace(lock, repairs=(Repair("tqdm", "debian", "less"),))
    assert json.loads(lockfile.dumps(repaired))["format"] == 2
    assert lockfile.digest(lockfile.loads(lockfile.dumps(repaired).encode(), "x")) == lockfile.digest(repaired)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"name": "tqdm"', rb'"name": "tqdm\nRUN evil"', "package name"),
        (b'"layers"', b'"request": 1, "layers"', "sha256"),
        (b'"layers"', b'"builds": [1], "layers"', "builds"),
        (b'"layers"', b'"builds": [{"name": "a", "folder": "../up", "tools": []}], "layers"', "directory"),
        (b'"layers"', b'"later": 1, "layers"', "Upgrade envbuild"),
    ],
)
def test_an_old_lock_is_validated_like_a_new_one(old, new, message):
    with pytest.raises(InvalidLock, match=message):
        lockfile.loads(STORED.replace(old, new), "x")
