"""Digests that users have stored. The names of images and the digests of recipes are pinned in test_answers.py."""

import json
from pathlib import Path

import locks
import pytest

from envbuild.model import lockfile

RECORDED = json.loads(Path(__file__).with_name("digests.json").read_bytes())


@pytest.mark.parametrize("name", RECORDED)
def test_a_lock_keeps_its_digest(name):
    assert lockfile.digest(getattr(locks, name)) == RECORDED[name]
