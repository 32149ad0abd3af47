"""Digests that users have stored. The names of images and the digests of lock specs are pinned in test_answers.py."""

import json
from pathlib import Path

import locks
import pytest
from format_1 import as_format_1

from envbuild.model import lockfile

RECORDED = json.loads(Path(__file__).with_name("digests.json").read_bytes())


@pytest.mark.parametrize("name", RECORDED)
def test_a_lock_keeps_its_digest(name):
    lock = getattr(locks, name)
    old = lockfile.loads(as_format_1(lock).encode(), name)
    assert {"format 1": lockfile.digest(old), "format 2": lockfile.digest(lock)} == RECORDED[name]
