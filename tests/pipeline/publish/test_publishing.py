"""Two small, real images through the workflow's own steps, a real engine and a real registry."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import yaml
from docker.errors import NotFound
from registries import PASSWORD, Registry

from envbuild.image.registry import attachments
from envbuild.model import lockfile
from envbuild.model.lockfile import digest
from envbuild.pipeline.publish import layout

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="runs bash")]

WORKFLOW = yaml.safe_load((Path(__file__).parents[3] / ".github/workflows/images.yml").read_text())
DAY = "2018-02-07"  # gives names that are not a developer's own
LIST = f"images:\n  - spec: [tf==1.2, tf==1.3]\n    python: [3.6, 3.12]\n    as-of: {DAY}\n"
REQUEST = ("tf==1.2", "--as-of", DAY)


@pytest.fixture(scope="module")
def team(tmp_path_factory, cache_home, envbuild, engine):
    """The workflow has run as far as its last job."""
    directory = tmp_path_factory.mktemp("team")
    (directory / "images.yaml").write_text(LIST)
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        env = {"ENVBUILD_REGISTRY": registry.name, "ENVBUILD_CACHE": str(cache_home)}

        def job(name, **variables):
            (output := directory / "output").write_text("")
            variables |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(directory / "summary.md")}
            variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            for script in filter(None, (step.get("run") for step in WORKFLOW["jobs"][name]["steps"])):
                command = ["bash", "-e", "-c", script]
                done = subprocess.run(
                    command, cwd=directory, env=os.environ | env | variables, capture_output=True, text=True
                )
                assert done.returncode == 0, done.stdout + done.stderr
            return {
                key: json.loads(value) for key, value in (line.split("=") for line in output.read_text().splitlines())
            }

        def run(*words, env=env, **more):
            return envbuild(*words, "--json", cwd=directory, env=env | more)

        def remove_images():
            for name in names:
                for image in engine.images(quiet=True, filters={"label": f"envbuild.name={name}"}):
                    with suppress(NotFound):
                        engine.remove_image(image, force=True)

        [row] = job("plan")["matrix"]["include"]
        names = row["images"].split()
        try:
            job("build", IMAGES=row["images"])
            held = registry.repository().tags()
            job("gpu", IMAGES=names[-1])
            job("promote")
            left_behind = [
                image for name in names for image in engine.images(filters={"label": f"envbuild.name={name}"})
            ]
            yield SimpleNamespace(**locals())
        finally:
            remove_images()


def test_tags_move_only_in_the_last_job(team):
    assert sorted(tag for tag in team.held if tag.startswith("tf")) == [f"{name}-candidate" for name in team.names]
    images = team.run("list", "--published", "--report").json["images"]
    assert [image["tags"] for image in images] == [[i["name"], f"{i['name']}-{i['lock'][:12]}"] for i in images]
    assert [(image["name"], image["level"]) for image in images] == [(name, "cpu") for name in team.names]
    assert "tensorflow.train-cpu" in [check["name"] for check in images[0]["report"]["checks"]]
    summary = (team.directory / "summary.md").read_text()
    assert (summary.count("| promoted |"), summary.count("| leave out |")) == (2, 2)


def test_the_jobs_leave_no_image_behind(team):
    assert team.left_behind == []


def test_an_image_from_a_projects_registry_serves_no_other_project(team, nowhere, tmp_path, envbuild):
    team.remove_images()
    (project := tmp_path / "project").mkdir()
    (project / "envbuild.yaml").write_text(f"frameworks: [tf]\nregistry: {team.registry.name}")
    make = partial(envbuild, "make", *REQUEST, "--no-verify", "--json", env=nowhere | {"ENVBUILD_CACHE": tmp_path})
    assert [make(cwd=project).json["source"] for _ in range(2)] == ["pulled", "local"]
    assert make(cwd=tmp_path).json["error"]["code"] == "network"


def test_shared_layers_went_up_once(team):
    repository = team.registry.repository()
    blobs = {blob.digest.removeprefix("sha256:") for name in team.names for blob in repository.image(name).blobs}
    uploads = re.findall(r'"PUT .*digest=sha256%3A(\w+)', team.registry.log)
    assert [uploads.count(blob) for blob in blobs] == [1] * (2 + 2 * 2)  # base and Python; each framework and lock


def test_the_sbom_is_attached(team):
    repository = team.registry.repository()
    [attached] = attachments.find(repository, repository.image(team.names[0]), layout.SBOM)
    assert json.loads(attachments.read(repository, attached)) == team.run("sbom", f"images/{team.names[0]}").json


def test_a_second_run_builds_nothing(team, nowhere):
    assert team.job("plan")["matrix"] == {"include": []}
    assert {image["result"] for image in team.run("make", "--all", "--push", **nowhere).json["images"]} == {"skipped"}


def test_locking_afresh_keeps_a_lock_whose_files_are_the_same(team):
    assert team.run("ci", "lock", "--upgrade", "--only", team.names[0]).json["images"][0]["result"] == "unchanged"


def test_a_colleague_pulls_and_verifies_with_no_cache_and_no_source(team, nowhere, tmp_path):
    team.remove_images()
    made = team.run("make", "tf<1.3", "--as-of", DAY, "--python", "3.6", ENVBUILD_CACHE=tmp_path, **nowhere).json
    assert (made["source"], made["level"], made["name"]) == ("pulled", "cpu", team.names[0])
    wide = ("make", "tf<1.8", "--as-of", DAY, "--no-verify")
    assert [team.run(*wide, **nowhere).json[key] for key in ("source", "name")] == ["local", team.names[0]]
    newest = team.run("pull", *wide[1:], **nowhere).json
    assert (newest["source"], newest["name"]) == ("pulled", team.names[1])


def test_with_a_lock_only_that_lock_will_do(team, tmp_path):
    lock = team.directory / "images" / team.names[0] / "envbuild.lock"
    assert team.run("pull", "--lock", lock, "--no-verify").json["name"] == team.names[0]
    (other := tmp_path / "other.lock").write_text(lock.read_text().replace('"size": ', '"size": 1', 1))
    assert team.run("pull", "--lock", other).json["error"]["code"] == "unknown-version"


def test_make_all_goes_on_after_a_failure_and_resumes(team, nowhere, tmp_path):
    (listing := tmp_path / "images.yaml").write_text(f"images: [{{spec: [tf==1.1, tf==1.2], as-of: {DAY}}}]")
    team.remove_images()
    for source in ("pulled", "local"):
        result = team.run("make", "--all", "--images", listing, "--junit", junit := tmp_path / "junit.xml", **nowhere)
        assert (result.returncode, [image["result"] for image in result.json["images"]]) == (4, ["failed", source])
    assert [suite.get("failures") for suite in ElementTree.parse(junit).getroot()] == ["1", "0"]
    assert "Training" not in result.stderr


def test_push_and_pull_with_a_password_and_tls(team, secured, engine, new_tag):
    image = team.run("make", *REQUEST, "--no-verify").json["image"]
    pushed = team.run("push", image, "--registry", secured.name, **secured.env)
    assert (pushed.json["level"], len(pushed.json["pushed"])) == ("cpu", 2)
    tested = engine.inspect_image(image)["Id"]
    team.remove_images()
    pulled = team.run("pull", *REQUEST, "--registry", secured.name, "--no-verify", **secured.env)
    assert (pulled.json["source"], engine.inspect_image(pulled.json["image"])["Id"]) == ("pulled", tested)
    assert PASSWORD not in pushed.stdout + pushed.stderr + pulled.stdout + pulled.stderr


def test_a_push_without_the_cached_layers_sends_the_same_compressed_ones(team, registry, tmp_path):
    image = team.run("make", *REQUEST, "--no-verify").json["image"]  # which pulls it
    assert team.run("push", image, "--registry", registry.name, ENVBUILD_CACHE=tmp_path).returncode == 0
    first, second = (one.repository().image(team.names[0]) for one in (team.registry, registry))
    assert second.top == first.top
    assert list(tmp_path.glob("v1/partial/*")) == []


def test_an_image_that_was_changed_or_fails_is_not_pushed(team, registry, engine, new_tag):
    image = team.run("make", *REQUEST, "--no-verify").json["image"]
    assert team.run("push", image, "--require-gpu", "--registry", registry.name).returncode == 5
    container = engine.create_container(image)
    engine.commit(container, *(changed := new_tag()).split(":"))
    engine.remove_container(container)
    assert "was changed" in team.run("push", changed, "--registry", registry.name).json["error"]["message"]
    assert registry.repository().tags() == []


def test_promote_wants_a_report_and_for_a_gpu_image_one_from_a_gpu(registry, envbuild, lock_for, tmp_path):
    (tmp_path / "images.yaml").write_text("images: [{spec: tf==2.9, gpu: true}]")
    repository, lock = registry.repository(), lock_for("tf==2.9 --gpu")
    registry.put_image(tag := layout.candidate_tag(lock.environment.name), lock)
    for level, status in ((None, 5), ("gpu-ready", 5), ("gpu", 0)):
        if level:
            layout.attach_report(repository, repository.image(tag), layout.Report(level))
        result = envbuild("ci", "promote", "--require-gpu", "--registry", registry.name, cwd=tmp_path)
        assert (result.returncode, lock.environment.name in repository.tags()) == (status, status == 0)


def test_promote_moves_a_tag_back_only_by_force(registry, envbuild, lock_for, tmp_path):
    (tmp_path / "images.yaml").write_text("images: [tf==2.9]")
    repository, name = registry.repository(), (lock := lock_for("tf==2.9")).environment.name
    lockfile.write(lock, tmp_path / "images" / name / "envbuild.lock")
    registry.put_image(fixed := layout.fixed_tag(name, digest(lock)), lock)
    layout.attach_report(repository, repository.image(fixed), layout.Report("cpu"))
    registry.put_image(name, {"a": "later image"})
    for force in ((), ("--force",)):
        assert envbuild("ci", "promote", *force, "--registry", registry.name, cwd=tmp_path).returncode == 0
        assert (repository.digest(name) == repository.digest(fixed)) == bool(force)


def test_a_registry_that_dies_in_the_middle_of_a_push_and_of_a_pull(team, registry, engine, tmp_path):
    """Side by side, since the engine tries again for most of a minute."""

    def killed_at(victim, options, count, *words):
        running = pool.submit(team.run, *words, "--registry", victim.name)
        while victim.log.count(options) < count:
            assert not running.done(), running.result().stderr
            time.sleep(0.005)
        victim.kill()
        return running

    team.remove_images()
    image, other = team.run("make", *REQUEST).json["image"], ("pull", "tf==1.3", "--as-of", DAY, "--no-verify")
    shutil.copytree(team.registry.directory / "data", tmp_path / "data")
    with Registry(tmp_path) as source, ThreadPoolExecutor() as pool:
        # The first blob is envbuild's own reading of the labels.
        pull = killed_at(source, '"GET /v2/team/images/blobs/', 2, *other)
        push = killed_at(registry, '"POST ', 2, "push", image)  # the first only tries the login
        for said, result in (("The engine failed while pulling", pull.result()), ("Cannot reach", push.result())):
            assert (result.returncode, result.json["error"]["code"]) == (4, "registry")
            assert said in result.json["error"]["message"]
        assert registry.start().repository().tags() == []
        assert (engine.inspect_image(image)["RepoTags"], engine.images(f"envbuild:{team.names[1]}")) == ([image], [])
        push = pool.submit(team.run, "push", image, "--registry", registry.name)
        assert team.run(*other, "--registry", source.start().name).json["source"] == "pulled"
        assert push.result().returncode == 0
