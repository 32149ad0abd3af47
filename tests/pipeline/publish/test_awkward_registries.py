"""A real registry behind a proxy that freezes tags, loses replies, expires credentials and counts requests."""

import base64
import json
import os
import re
import sys
import threading
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning import matrix, plan
from registries import OCI, Gateway
from stages import locked, planned
from tiny_images import build_tiny, lock_named

from envbuild.errors import RegistryError
from envbuild.image.registry.tags import highest, number_of, successor
from envbuild.model import lockfile
from envbuild.model.options import Options
from envbuild.model.report import Report
from envbuild.pipeline.publish import layout, upload
from envbuild.pipeline.publish.listing import ImageFilter
from envbuild.pipeline.publish.pull import tags_to_try
from envbuild.pipeline.publish.push import publish
from envbuild.pipeline.query import ImageQuery
from envbuild.resolver.parse import parse_request
from envbuild.runtime.engine import images
from envbuild.services import Services

NAME = "tf2.9.3-cpu-py3.10"


@pytest.fixture
def gateway(registry, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(registry.directory))
    with Gateway(registry) as started:
        yield started


@pytest.fixture
def here(engine, gateway, tmp_path, monkeypatch):
    """Builds tiny images of one request and pushes them through the gateway."""
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path / "cache"))
    services, built = Services(), []
    services.engine = engine

    def build(revision):
        built.append(build_tiny(engine, services.cache, lock_named(NAME, revision), "a", "b", "c", tagged=False))
        return built[-1]

    def push(image, level="cpu", hold=False):
        published = publish(image, Report(level), gateway.repository(), services, hold=hold)
        return published.digest, [reference.rpartition(":")[2] for reference in published.references]

    yield SimpleNamespace(build=build, push=push)
    for image in built:
        images.untag(engine, image)


def found_for(resolution, repository):
    tags = (tag for tag, _ in tags_to_try(repository, ImageQuery(resolution, exact=True)))
    return next(filter(None, map(repository.digest, tags)))


def fixed(revision):
    return layout.fixed_tag(NAME, lockfile.digest(lock_named(NAME, revision)))


@pytest.mark.engine
@pytest.mark.parametrize("status", [400, 409])
def test_a_repository_with_immutable_tags_takes_every_push(here, gateway, envbuild, status):
    gateway.freeze_tags(status)
    first, tags = here.push(image := here.build(0))
    written = [
        options.path for options in gateway.requests if options.command == "PUT" and "/manifests/" in options.path
    ]
    assert (tags, len(written)) == ([NAME, fixed(0)], len(set(written)))
    assert here.push(image) == (first, tags)
    assert here.push(image, "gpu-ready") == (first, tags)

    second, tags = here.push(newer := here.build(1), hold=True)
    assert tags == [f"{NAME}-candidate--2"]
    assert found_for(locked(lock_named(NAME, 1)), gateway.repository()) == second
    assert found_for(planned(plan("tf==2.9")), gateway.repository()) == first
    assert here.push(newer) == (second, [f"{NAME}--2", fixed(1)])
    assert found_for(planned(plan("tf==2.9")), gateway.repository()) == second
    assert found_for(locked(lock_named(NAME, 0)), gateway.repository()) == first

    listed = envbuild("list", "--registry", gateway.name, "--json").json["images"]
    assert {image["digest"]: (image["level"], set(image["tags"])) for image in listed} == {
        first: ("gpu-ready", {NAME, fixed(0)}),
        second: ("cpu", {f"{NAME}--2", fixed(1)}),
    }


def test_a_pipeline_promotes_and_takes_back_an_image_with_immutable_tags(gateway, envbuild, lock_for, tmp_path):
    (tmp_path / "images.yaml").write_text("images: [tf==2.9]")
    gateway.freeze_tags()
    repository, lock = gateway.repository(), lock_for("tf==2.9")
    lockfile.write(lock, tmp_path / "images" / NAME / "envbuild.lock")
    for tag in (NAME, f"{NAME}-candidate"):
        gateway.registry.put_image(tag, {"an": "earlier image"})
    ours = gateway.registry.put_image(f"{NAME}-candidate--2", lock)["digest"]
    layout.attach_report(repository, repository.image(ours), Report("cpu"))

    def promoted(*words):
        assert envbuild("ci", "promote", *words, "--registry", gateway.name, cwd=tmp_path).returncode == 0
        return repository.digest(repository.latest(NAME))

    assert promoted() == ours
    later = gateway.registry.put_image(f"{NAME}--3", {"a": "later image"})["digest"]
    assert (promoted(), promoted("--force")) == (later, ours)


def test_the_last_successor_is_found_past_deleted_ones_and_without_the_list_of_tags(gateway):
    for tag in ("one", "one--2", "one--4", "one--5x", "other--9"):
        gateway.registry.put_image(tag, {})
    assert gateway.repository().latest("one") == "one--4"
    gateway.before = lambda options: 403 if "/tags/list" in options.path else None
    assert gateway.repository().latest("one") == "one--2"


@given(st.from_regex(r"\w[\w.-]{0,127}", fullmatch=True), st.integers(1, 999_999))
def test_a_successor_is_a_valid_tag_that_gives_its_number_back(tag, number):
    name = successor(tag, number)
    assert (len(name) <= 128, number_of(name, tag) == number or name == tag) == (True, True)
    assert highest([name, tag], tag) == number_of(name, tag)


def test_credentials_that_may_not_write_are_not_taken_for_immutable_tags(gateway):
    gateway.registry.put_image("taken", {})
    image = gateway.repository().image(gateway.registry.put_image("new", {"a": "b"}, OCI)["digest"])
    gateway.before = lambda options: 403 if options.command == "PUT" else None
    with pytest.raises(RegistryError, match="docker login"):
        gateway.repository().move_tag(image, "taken")


@pytest.mark.engine
def test_a_push_survives_losing_the_first_reply_to_every_write(here, gateway):
    gateway.freeze_tags()
    seen = set()

    def first_time(options):
        what = options.path.rpartition("digest=")[2]
        is_new = options.command == "PUT" and what not in seen
        seen.update([what] * is_new)
        return is_new

    gateway.drops = first_time
    digest, tags = here.push(here.build(0))
    repository = gateway.repository()
    assert (tags, layout.level_of(repository, repository.image(digest))) == ([NAME, fixed(0)], "cpu")


@pytest.mark.engine
def test_large_layers_are_sent_one_at_a_time(here, gateway, monkeypatch):
    monkeypatch.setattr(upload, "_LARGE", 1, raising=False)
    pair, met = threading.Barrier(2), []

    def wait_for_another(options):
        if options.command == "PUT" and "/uploads/" in options.path:
            try:
                met.append(pair.wait(0.5))
            except threading.BrokenBarrierError:
                return

    gateway.before = wait_for_another
    assert (here.push(here.build(0))[1], met) == ([NAME, fixed(0)], [])


@pytest.mark.skipif(sys.platform == "win32", reason="the helper is a shell script")
@pytest.mark.parametrize("status", [401, 403], ids=["challenge", "as ECR does"])
def test_a_credential_helper_is_asked_again_once_its_token_has_expired(gateway, tmp_path, monkeypatch, status):
    (helper := tmp_path / "docker-credential-ours").write_text(f"#!/bin/sh\ncat '{tmp_path}/answer'")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    (gateway.registry.directory / "config.json").write_text(json.dumps({"credHelpers": {gateway.host: "ours"}}))
    repository = gateway.repository()
    for token in ("before the build", "after the build"):
        (tmp_path / "answer").write_text(json.dumps({"Username": "me", "Secret": token}))
        answers = {None: 401, f"Basic {base64.b64encode(f'me:{token}'.encode()).decode()}": None}
        gateway.before = lambda options, answers=answers: answers.get(options.headers.get("Authorization"), status)
        repository.check_writable()
        assert repository.credentials()["password"] == token


def test_list_reads_only_the_manifests_that_may_fit(gateway, envbuild, lock_for):
    for line in ("tf==2.9", "tf==2.9 --python 3.9", "tf==2.10", "torch==1.12 torchvision --gpu", "cuda"):
        gateway.registry.put_image((lock := lock_for(line)).environment.name, lock)
    gateway.registry.put_image("stable", lock_for("tf==2.9 --gpu"))
    listed = envbuild("list", "tf==2.9", "--python", "3.10", "--registry", gateway.name, "--json").json["images"]
    read = (re.search(r"/manifests/(?!sha256)(.*)", r.path) for r in gateway.requests if r.command == "GET")
    assert [image["tags"] for image in listed] == [[found[1]] for found in read if found] == [["stable"], [NAME]]


@pytest.mark.parametrize(
    "line",
    ["tf==2.9", "tf==1.10 --gpu", "torch==2.4 torchvision --gpu --devel", "cuda", "keras==2.2 tf", "jax --with six"],
)
def test_a_tag_never_rules_out_an_image_that_its_labels_would_keep(line):
    environment = plan(line).environment
    requests = [Options(specs=(spec,)) for spec in (*matrix().frameworks, "tf<2", "torch>=2.4")]
    requests += [Options(specs=tuple(matrix().frameworks), python=python) for python in ("3.6", environment.python)]
    for options in requests:
        wanted = ImageFilter(parse_request(options, matrix()), matrix())
        for suffix in ("", "-candidate--2", "-code-0123456789ab"):
            assert wanted.may_keep(environment.name + suffix) == wanted.keeps(environment)
