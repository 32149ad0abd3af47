"""Push, pull and prune with images that share layers, on a current Docker with each of its image stores."""

from functools import partial
from types import SimpleNamespace

import pytest
from engines import files_when_saved, own_engine
from packages import tar
from stages import locked
from tiny_images import build_tiny, lock_named

from envbuild.image.build.image import tar_stream
from envbuild.model import labels, lockfile
from envbuild.model.report import Report
from envbuild.pipeline.obtain import pull_image
from envbuild.pipeline.publish.push import publish
from envbuild.pipeline.query import ImageQuery
from envbuild.runtime.engine import containerd, images
from envbuild.runtime.engine.load import load
from envbuild.services import Services

pytestmark = pytest.mark.engine

MINE, THEIRS = lock_named("tf2.9.3-cpu-py3.10"), lock_named("tf2.9.3-cpu-py3.10-0123abcd")
THEIR_FILES = ["base", "framework", "six", "etc/envbuild/envbuild.lock"]


@pytest.fixture(scope="module", params=["classic", "containerd"])
def own(request, current_programs):
    with own_engine(current_programs, containerd=request.param == "containerd") as engine:
        assert containerd.is_used_by(engine.info()) == (request.param == "containerd")
        yield engine


def remove_all(engine):
    for image in set(engine.images(quiet=True)):
        engine.remove_image(image, force=True)


@pytest.fixture
def team(own, registry, envbuild, nowhere, tmp_path, monkeypatch):
    """A colleague has pushed an image, and this machine has built another with the same lower layers."""
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path / "cache"))
    services = Services()
    services.engine = own

    def push(image):
        return publish(image, Report("cpu"), registry.repository(), services, hold=False)

    def run(*words, cache="cache"):
        env = nowhere | {"DOCKER_HOST": own.host, "ENVBUILD_CACHE": tmp_path / cache}
        result = envbuild(*words, "--json", env=env, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.json

    remove_all(own)
    published = push(build_tiny(own, services.cache, THEIRS, "base", "framework", "six"))
    remove_all(own)
    mine = build_tiny(own, services.cache, MINE, "base", "framework")
    lockfile.write(THEIRS, lock := tmp_path / "theirs.lock")
    make = partial(run, "make", "--lock", lock, "--no-verify", "--registry", registry.name)
    return SimpleNamespace(services=services, push=push, run=run, make=make, mine=mine, published=published)


def listed(team):
    return sorted(image["name"] for image in team.run("list", "--local")["images"])


@pytest.mark.parametrize("cache", ["cache", "empty"])
def test_an_image_that_shares_layers_is_pulled_whole_pushed_and_pruned(team, own, registry, cache):
    made = team.make(cache=cache)
    assert (made["source"], made["name"]) == ("pulled", THEIRS.environment.name)
    assert team.make(cache=cache)["source"] == "local"
    assert listed(team) == [MINE.environment.name, THEIRS.environment.name]
    if cache == "cache" and containerd.is_used_by(own.info()):  # the shared layers come from the cache
        base = registry.repository().image(made["name"]).blobs[0]
        assert f"GET /v2/team/images/blobs/{base.digest}" not in registry.log

    team.push(team.mine)
    own.remove_image(team.mine, force=True)
    assert files_when_saved(own, made["image"]) == THEIR_FILES
    assert team.push(own.inspect_image(made["image"])["Id"]) == team.published
    assert team.run("prune", "--all", "--only", "images", "--yes")["kept"] == []
    assert own.images() == []


def test_pulling_a_project_also_gives_its_environment(team, own, registry, tmp_path):
    (tmp_path / "train.py").write_text("")
    carrying = ("--copy", "train.py", "--env", "MODE=shipped")
    environment = own.inspect_image(team.make()["image"])
    team.push(own.inspect_image(team.make(*carrying)["image"])["Id"])
    remove_all(own)

    assert team.make(*carrying, cache="empty")["source"] == "pulled"
    made = team.run("make", "--lock", tmp_path / "theirs.lock", "--no-verify", "--offline", cache="empty")
    assert made["source"] == "local"
    extracted = own.inspect_image(made["image"])
    assert extracted["RootFS"] == environment["RootFS"]
    assert "MODE=shipped" not in extracted["Config"]["Env"]
    assert not extracted["Config"].get("Volumes")
    assert files_when_saved(own, made["image"]) == THEIR_FILES


def test_a_layer_is_added_to_a_pulled_image_without_sending_its_layers_again(team, own):
    cache, sent = team.services.cache, []

    def watched(files):
        sent.extend(file for file in files.values() if not isinstance(file, bytes))
        return tar_stream(cache, files)

    top = cache.put([tar({"train.py": b""})])
    image = load(
        own,
        [("project", top)],
        {"Cmd": ["x"]},
        architecture="amd64",
        pack=watched,
        base_image=team.make()["image"],
    )
    assert (sent, files_when_saved(own, image)) == ([top], [*THEIR_FILES, "train.py"])


def test_images_from_docker_pull_break_no_command(team, own, registry):
    for reference in (team.push(team.mine).references[0], team.published.references[0]):
        own.pull(reference)
    own.import_image_from_data(tar({"file": b""}), repository="other", changes=[f"LABEL {labels.LOCK}=none"])
    assert set(listed(team)) == {MINE.environment.name, THEIRS.environment.name}
    assert team.run("prune", "--all", "--only", "images", "--dry-run")["kept"]
    assert files_when_saved(own, team.make()["image"]) == THEIR_FILES
    team.run("prune", "--all", "--only", "images", "--yes")
    assert {registry.name, "other"} <= {tag.rpartition(":")[0] for i in own.images() for tag in images.tags_of(i)}
    assert own.containers(all=True) == []


def test_earlier_edits_add_no_requests_to_the_engine(team, own, registry):
    cache, requests = team.services.cache, []
    marks = labels.labels_for(MINE) | {labels.CARRIES: "files"}

    def edit(number):
        requests.clear()
        missing = ImageQuery(locked(lock_named("tf2.9.3-cpu-py3.9"), team.services))
        assert pull_image(missing, registry.repository().address) is None
        layer = (labels.signature(marks), cache.put([tar({"train.py": bytes(number)})]))
        load(
            own,
            [layer],
            {"Labels": marks},
            architecture="amd64",
            pack=partial(tar_stream, cache),
            base_image=team.mine,
        )
        return len(requests)

    own.hooks["response"].append(lambda response, **_: requests.append(response.url))
    try:
        counts = [edit(number) for number in range(4)]
    finally:
        own.hooks["response"].pop()
    assert counts == counts[:1] * 4
