"""Digests that users have stored. The names of images and the digests of recipes are pinned in test_answers.py."""

import json
from pathlib import Path

import locks
import pytest

from builder.build.layers import key_of
from builder.model import lockfile
from builder.render import render

RECORDED = json.loads(Path(__file__).with_name("keys.json").read_bytes())


@pytest.mark.parametrize("name", RECORDED)
def test_a_lock_keeps_its_digest_and_its_layers_their_keys(name):
    lock = getattr(locks, name)
    layers = {layer.name: key_of(layer) for layer in render(lock).layers if layer.name in RECORDED[name]["layers"]}
    assert {"digest": lockfile.digest(lock), "layers": layers} == RECORDED[name]
