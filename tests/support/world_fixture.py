"""Small package sources on loopback."""

import pytest
from servers import own_bundle
from world import World


@pytest.fixture
def world(serve, bare_settings, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(own_bundle(tmp_path)))
    return World(serve, tmp_path / "store")
