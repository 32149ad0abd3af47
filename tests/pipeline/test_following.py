"""Requests with a git branch or a URL whose content changes."""

import subprocess

import pytest
from containers import run_in
from packages import sha256, wheel
from stages import resolved

from envbuild.errors import NetworkError
from envbuild.locking import BaseSystem
from envbuild.locking.direct import current_content, pin
from envbuild.model import labels
from envbuild.model.lock import BaseImage
from envbuild.model.options import Options
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.lock import lock_if_project
from envbuild.pipeline.query import ImageQuery
from envbuild.services import Services
from envbuild.util.resources import MATRIX

PYPROJECT = '[project]\nname = "tool"\nversion = "1"\n'


class Remote:
    def __init__(self, directory):
        self.directory, self.requirement = directory, f"tool @ git+{directory.as_uri()}@main"
        directory.mkdir()
        (directory / "pyproject.toml").write_text(PYPROJECT)
        self._git("init", "--initial-branch=main")

    def commit(self, value):
        (self.directory / "tool.py").write_text(f"print({value!r})")
        self._git("add", ".")
        self._git("commit", "-m", value)
        return self._git("rev-parse", "HEAD")

    def _git(self, *words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, cwd=self.directory, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "remote")


@pytest.mark.engine
@pytest.mark.network
def test_make_follows_a_branch_unless_it_is_offline(remote, envbuild, new_tag, tiny):
    def make(*more):
        words = (*tiny.options, "--with", remote.requirement, "--no-verify", "--tag", new_tag(), "--json", *more)
        made = envbuild("make", *words, env=tiny.env)
        assert made.returncode == 0, made.stdout + made.stderr
        return made.json["source"], run_in(made.json["image"], "python -m tool")

    remote.commit("first")
    assert [make(), make()] == [("built", "first"), ("local", "first")]
    remote.commit("second")
    assert [make("--offline"), make()] == [("local", "first"), ("built", "second")]


@pytest.fixture
def resolution_for(world, monkeypatch, tmp_path):
    """Load and sync a request, in a directory of its own and against the test's package sources."""
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path / "cache"))
    (directory := tmp_path / "project").mkdir()
    monkeypatch.chdir(directory)
    world.conda_package("micromamba", "2.9.0")
    world.release("uv", Services().matrix.installers.uv, "2020-01-01")
    world.release("wheel", "1.0", "2020-01-01")
    world.release("onnxruntime", "1.17.0", "2023-01-01")

    def synced(warnings=None, **fields):
        with Services() as services:
            services.sources = world.sources()
            if warnings is not None:
                monkeypatch.setattr(services.reporter, "warn", warnings.append)
            return lock_if_project(resolved(Options(**fields), services))

    return synced


PROJECT = "frameworks: [onnxruntime==1.17.0]\npython: '3.11'\n"


def test_a_projects_lock_keeps_its_commit_also_under_options(remote, resolution_for, world, tmp_path):
    world.release("six", "1", "2020-01-01")
    (tmp_path / "project/envbuild.yaml").write_text(f"{PROJECT}with: ['{remote.requirement}']\n")
    first = remote.commit("first")
    assert resolution_for().lock.url_contents == {first}
    remote.commit("second")
    assert resolution_for().lock.url_contents == resolution_for(packages=("six",)).lock.url_contents == {first}


def test_a_branch_that_an_option_adds_to_a_project_is_followed(remote, resolution_for, tmp_path):
    (tmp_path / "project/envbuild.yaml").write_text(PROJECT)
    resolution_for()
    for value in ("first", "second"):
        commit = remote.commit(value)
        assert resolution_for(packages=(remote.requirement,)).lock.url_contents == {commit}


def test_a_base_image_that_an_option_adds_to_a_project_is_followed(resolution_for, tmp_path, monkeypatch):
    (tmp_path / "project/envbuild.yaml").write_text(PROJECT)
    resolution_for()
    monkeypatch.setattr(Services, "engine", None)
    for digest in (f"sha256:{sha256(text)}" for text in (b"first", b"second")):
        system = BaseSystem(BaseImage("company:1", digest, {}), 36, None)
        monkeypatch.setattr("envbuild.runtime.engine.images.pin", lambda *_, digest=digest: digest)
        monkeypatch.setattr("envbuild.image.build.base_image.inspect_base", lambda *_, system=system: system)
        assert resolution_for(base="company:1").lock.base.digest == digest


def test_only_an_image_of_the_current_commit_answers_a_request(remote, resolution_for, world):
    options = {"specs": ("onnxruntime==1.17.0",), "python": "3.11", "packages": (remote.requirement,)}
    remote.commit("first")
    resolution = resolution_for(**options)
    lock = world.lock(resolution.plan.lock_spec)
    assert ImageQuery(resolution).matches_exactly(found := labels.labels_for(lock))
    remote.commit("second")
    assert not ImageQuery(resolution_for(**options)).matches_exactly(found)

    remote.directory.rename(remote.directory.with_name("gone"))
    assert ImageQuery(resolution_for(warnings := [], **options)).matches_exactly(found)
    assert "may be outdated" in warnings[-1]
    # An image from before this label existed is still that of its lock.
    assert labels.match_lock({key: value for key, value in found.items() if key != labels.CONTENTS}, lock)


def test_a_branch_that_cannot_be_looked_up_is_not_pushed(remote, resolution_for):
    options = {"specs": ("onnxruntime==1.17.0",), "packages": (remote.requirement,)}
    remote.commit("first")
    MakeSettings(push=True).check_for(resolution_for(**options))
    remote.directory.rename(remote.directory.with_name("gone"))
    with pytest.raises(NetworkError, match="Nothing is pushed"):
        MakeSettings(push=True).check_for(resolution_for(**options))


def test_an_edit_to_the_package_rules_of_a_users_matrix_is_followed(resolution_for, world, tmp_path):
    for name in ("six", "tqdm"):
        world.release(name, "1", "2020-01-01")
    (tmp_path / "project/envbuild.yaml").write_text(PROJECT)
    (matrix := tmp_path / "matrix.yaml").write_bytes(MATRIX.read_bytes())
    resolution_for()
    plain = {"specs": ("onnxruntime==1.17.0",), "packages": ("six",)}
    before = resolution_for(**plain, matrix=matrix).identity_label
    assert before == resolution_for(**plain).identity_label
    assert "tqdm" not in {file.name for file in resolution_for(packages=("six",), matrix=matrix).lock.files}

    head, rules, tail = MATRIX.read_text().rpartition("\n  rules:\n")
    matrix.write_text(f"{head}{rules}    - {{names: [six], requires: [tqdm], why: a test, source: wheel}}\n{tail}")
    assert resolution_for(**plain, matrix=matrix).identity_label != before
    assert "tqdm" in {file.name for file in resolution_for(packages=("six",), matrix=matrix).lock.files}


def test_a_commit_is_not_looked_up(cache, world):
    assert current_content("git+file:///absent@5f2b82e5", world.sources(), cache) is None


@pytest.mark.parametrize("has_tag", [True, False])
def test_a_file_at_a_url_is_followed_unless_its_hash_is_given(world, cache, has_tag):
    for text in ("first", "other"):
        filename, data = wheel("tool", "1", files={"tool.py": text})
        headers = {"ETag": text} if has_tag else {}
        world.overrides[f"/{filename}"] = lambda handler, data=data, headers=headers: handler.reply(data, **headers)
        url = f"{world.url}/{filename}"
        assert current_content(url, world.sources(), cache) == pin(url, world.sources(), cache).sha256 == sha256(data)
    assert current_content(f"{url}#sha256={sha256(data)}", world.sources(), cache) is None
