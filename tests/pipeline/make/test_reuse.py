"""Which of the engine's images `make` reuses after an upgrade of envbuild."""

from uuid import uuid4

import pytest
from stages import locked
from tiny_images import build_tiny, lock_named

from envbuild.model import labels
from envbuild.model.report import Report
from envbuild.pipeline.obtain import find_image, pull_image
from envbuild.pipeline.publish.push import publish
from envbuild.pipeline.query import ImageQuery
from envbuild.services import Services

pytestmark = pytest.mark.engine


def test_an_image_of_an_earlier_builder_is_reused_only_offline_or_once_published(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path))
    services, lock = Services(), lock_named(f"tf2.9.3-cpu-py3.10-{uuid4().hex[:8]}")
    query = ImageQuery(locked(lock, services))
    image = build_tiny(services.engine, services.cache, lock, "base")
    try:
        assert find_image(query, None).id == image
        monkeypatch.setattr(labels, "CURRENT_BUILDER", "99")
        assert find_image(query, None) is None
        assert find_image(ImageQuery(locked(lock, Services(offline=True))), None).id == image

        publish(image, Report("cpu"), registry.repository(), services, hold=False)
        services.engine.remove_image(image, force=True)
        image = pull_image(query, registry.repository().address).id
        assert find_image(query, None).id == image
    finally:
        services.engine.remove_image(image, force=True)


def test_a_project_that_an_earlier_builder_packed_is_not_pushed(envbuild, engine, cache, registry, monkeypatch):
    current = labels.labels_for
    monkeypatch.setattr(labels, "labels_for", lambda lock: current(lock) | {labels.BUILDER: "", labels.CODE: "0" * 64})
    image = build_tiny(engine, cache, lock_named(f"tf2.9.3-cpu-py3.10-{uuid4().hex[:8]}"), "base")
    try:
        refused = envbuild("push", image, "--registry", registry.name)
    finally:
        engine.remove_image(image, force=True)
    assert (refused.returncode, "An earlier envbuild built" in refused.stderr) == (2, True)
