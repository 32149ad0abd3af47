"""Which of the engine's images `make` reuses after an upgrade of envbuild."""

from uuid import uuid4

import pytest
from tiny_images import build_tiny, lock_named

from builder.make.obtain import find_image, pull_image
from builder.model import labels
from builder.model.report import Report
from builder.project import Goal
from builder.publish.matching import Matcher
from builder.publish.push import publish
from builder.services import Services

pytestmark = pytest.mark.engine


def test_an_image_of_an_earlier_builder_is_reused_only_offline_or_once_published(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path))
    services, lock = Services(), lock_named(f"tf2.9.3-cpu-py3.10-{uuid4().hex[:8]}")
    matcher = Matcher(Goal(lock=lock), services)
    image = build_tiny(services.engine, services.store, lock, "base")
    try:
        assert find_image(matcher, None, services) == image
        monkeypatch.setattr(labels, "CURRENT_BUILDER", "99")
        assert find_image(matcher, None, services) is None
        assert find_image(matcher, None, Services(offline=True)) == image

        publish(image, Report("cpu"), registry.repository(), services, hold=False)
        services.engine.remove_image(image, force=True)
        image = pull_image(matcher, registry.repository().address, services).id
        assert find_image(matcher, None, services) == image
    finally:
        services.engine.remove_image(image, force=True)
