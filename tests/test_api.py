"""The Python API, used as a script would use it."""

import inspect
import json
import os
import pickle
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from docker.errors import NotFound

import envbuild
from envbuild import Options, errors
from envbuild.pipeline.verify import required_imports
from envbuild.services import Services

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="deletes the current directory")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch, capfd):
    """Run in a deleted directory, so that any use of it fails, and check that the API prints nothing."""
    monkeypatch.chdir(gone := tmp_path_factory.mktemp("gone"))
    gone.rmdir()
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def load(tmp_path, tmp_path_factory):
    """Write a project's files, and load it with a cache of its own."""
    cache, root = tmp_path_factory.mktemp("cache"), tmp_path / "project"

    def load(files=None, options=None, **settings):
        for name, text in (files or {}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return envbuild.load(root, options, **{"cache": cache} | settings)

    root.mkdir()
    load.root, load.cache = root, cache
    return load


@pytest.fixture
def mirrors(world):
    """The settings that point envbuild at the test's own package sources."""
    world.conda_package("micromamba", Services().matrix.installers.micromamba)
    world.release("uv", Services().matrix.installers.uv, "2020-01-01")
    for name, version in (("wheel", "1.0"), ("six", "1.0"), ("onnxruntime", "1.17.0")):
        world.release(name, version, "2020-01-01")
    paths = {"PYPI": "pypi", "CONDA_FORGE": "conda-forge", "DEBIAN": "debian", "DEBIAN_SECURITY": "security"}
    return {f"ENVBUILD_{name}": f"{world.url}/{path}" for name, path in paths.items()}


SMALL = {
    "envbuild.yaml": "python: '3.11'\nfiles: [requirements.txt]\n",
    "requirements.txt": "onnxruntime==1.17.0\n",
}


def test_options_alone_need_no_directory():
    resolution = envbuild.resolve(envbuild.load(options=Options(specs=["tf==2.9"], card="A100")))
    assert isinstance(resolution, envbuild.Planned)
    assert resolution.environment.name == "tf2.9.3-cuda11.2-py3.10"


@pytest.mark.parametrize(
    "files",
    [
        {
            "envbuild.yaml": "files: [deps/requirements.txt]\nwith: [./ops]\ncopy: [ops]\ncard: T4\n",
            "deps/requirements.txt": "-r base.txt\ntqdm\n",
            "deps/base.txt": "torch==2.4.1\n",
            "ops/setup.py": "from setuptools import setup\nsetup(name='ops')\n",
        },
        {"requirements.txt": "torch==2.4.1\n", "train.py": "import torch, tqdm\n"},
    ],
    ids=["project-file", "detected"],
)
def test_a_directory_resolves_as_on_the_command_line(load, files):
    resolution = envbuild.resolve(load(files, offline=True))
    command = ["resolve"] if "envbuild.yaml" in files else ["init", "--offline"]
    result = subprocess.run(
        [sys.executable, "-m", "envbuild", *command, "--json"],
        cwd=load.root,
        env=os.environ | {"ENVBUILD_CACHE": str(load.cache)},
        capture_output=True,
    )
    assert json.loads(result.stdout)["name"] == resolution.environment.name


def test_a_project_is_locked_once_and_a_stale_lock_names_the_change(load, mirrors):
    environ = dict(os.environ)
    first = envbuild.lock(envbuild.resolve(load(SMALL, env=mirrors)))
    assert first.is_new and "onnxruntime" in [file.name for file in first.lock.files]
    assert dict(os.environ) == environ
    assert envbuild.resolve(load(offline=True), locked=True).lock == first.lock

    with pytest.raises(errors.BadInput, match=r"(?s)is stale.*six"):
        envbuild.resolve(load({"requirements.txt": "onnxruntime==1.17.0\nsix\n"}), locked=True)


def test_added_options_leave_the_projects_lock_alone(load, mirrors):
    envbuild.lock(envbuild.resolve(load(SMALL, env=mirrors)))
    before = (load.root / "envbuild.lock").read_bytes()
    envbuild.lock(envbuild.resolve(load(options=Options(packages=["six"]), env=mirrors)), output="more.lock")
    assert (load.root / "envbuild.lock").read_bytes() == before
    assert "six" in [file.name for file in envbuild.resolve(load(lock_file="more.lock")).lock.files]


def test_the_conda_solver_imports_nothing_from_the_current_directory(load, mirrors, monkeypatch):
    project = load(SMALL | {"rattler.py": "raise SystemExit('the repository ran')"}, env=mirrors | {"PYTHONPATH": "."})
    monkeypatch.chdir(load.root)
    assert envbuild.lock(envbuild.resolve(project)).is_new


def test_a_lock_that_was_read_earlier_does_not_replace_a_newer_one(load, mirrors):
    envbuild.lock(envbuild.resolve(load(SMALL, env=mirrors)))
    earlier = envbuild.resolve(load(), locked=True)
    envbuild.lock(envbuild.resolve(load({"requirements.txt": "onnxruntime==1.17.0\nsix\n"}, env=mirrors)))
    envbuild.lock(earlier)
    assert "six" in (load.root / "envbuild.lock").read_text()


def test_an_excluded_line_does_not_reach_the_lock(load, mirrors):
    files = SMALL | {"requirements.txt": "onnxruntime==1.17.0\nours @ https://example.org/private/ours-1.tar.gz\n"}
    envbuild.lock(
        envbuild.resolve(load(files | {"envbuild.yaml": f"{SMALL['envbuild.yaml']}without: [ours]"}, env=mirrors))
    )
    assert "example.org" not in (load.root / "envbuild.lock").read_text()


def test_a_relative_output_needs_a_directory():
    with pytest.raises(errors.BadInput, match="is a relative path"):
        envbuild.lock(envbuild.resolve(envbuild.load(options=Options(specs=["tf==2.9"]))), output="tf.lock")


def test_code_that_changes_after_loading_is_scanned_again(load):
    project = load({"train.py": "import onnxruntime\n"}, offline=True)
    (load.root / "train.py").write_text("import onnxruntime, pandas\n")
    assert "pandas" in [found.module for found in required_imports(project)]


def test_a_project_file_can_allow_a_secret_in_a_build_variable(load):
    keys = "frameworks: [onnxruntime]\nbuild-env: [MY_TOKEN=q8Zt3kLw0Pa7Xv5B]\n"
    with pytest.raises(errors.BadInput, match="MY_TOKEN"):
        envbuild.resolve(load({"envbuild.yaml": keys}))
    assert envbuild.resolve(load({"envbuild.yaml": f"{keys}allow-secret: [MY_TOKEN]\n"})).environment


def test_the_reporter_receives_the_progress(load, mirrors):
    class Recorder(envbuild.Reporter):
        def step(self, title):
            steps.append(title)
            return super().step(title)

    steps = []
    envbuild.lock(envbuild.resolve(load(SMALL, env=mirrors, reporter=Recorder())))
    assert "Lock" in steps


def test_a_resolution_error_has_alternatives_that_work_and_can_cross_processes():
    with pytest.raises(errors.GpuTooNew) as raised:
        envbuild.resolve(envbuild.load(options=Options(specs=["tf==1.15"], card="RTX 4090")))
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == raised.value.message and error.alternatives
    for options in error.alternatives:
        assert envbuild.resolve(envbuild.load(options=options)).environment.gpu


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to load"),
        ({"directory": Options()}, "give Options as `options=`"),
        ({"directory": __file__}, "is not a directory"),
        ({"options": Options(specs="torch")}, "takes a list of strings"),
        ({"options": Options(specs=["torch"], packages=None)}, "takes a list of strings"),
        ({"options": Options(specs=["torch"], gpu="false")}, "takes True or False"),
        ({"options": Options(specs=["torch"], copy=[ROOT / "docs"])}, "need a project"),
        ({"options": Options(files=[Path("requirements.txt")])}, "is a relative path"),
        ({"options": Options(specs=["torch"], python=3.10)}, "takes a string"),
        ({"lock_file": "/nonexistent/envbuild.lock"}, "envbuild.lock"),
    ],
)
def test_a_mistake_is_bad_input(arguments, message):
    with pytest.raises(errors.BadInput, match=message):
        envbuild.resolve(envbuild.load(**arguments))


@pytest.mark.parametrize("stage", ["resolve", "lock", "build", "verify", "push", "make"])
def test_a_stage_names_the_value_that_it_takes(stage):
    with pytest.raises(errors.BadInput, match=r"Expected the result of `envbuild\.\w+`.*type str"):
        getattr(envbuild, stage)("/path/to/project")


def test_offline_locking_without_a_cached_lock_is_a_network_error(load):
    with pytest.raises(errors.NetworkError, match="no lock"):
        envbuild.lock(envbuild.resolve(load(SMALL, offline=True)))


def test_every_public_name_is_documented():
    reference = (ROOT / "docs/reference/python-api.md").read_text("utf-8")
    for name in envbuild.__all__:
        value = getattr(envbuild, name)
        assert re.search(rf"`(envbuild\.)?{name}\b", reference), name
        if inspect.isfunction(value):
            for parameter in inspect.signature(value).parameters:
                assert f"{parameter}: " in value.__doc__ and parameter in reference, (name, parameter)


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import envbuild; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split() == ["envbuild"]


@pytest.mark.engine
@pytest.mark.network
class TestWithAnEngine:
    FILES = (("envbuild.yaml", "frameworks: [onnxruntime]\n"), ("train.py", "import onnxruntime\n"))

    @pytest.fixture
    def remove(self, engine):
        names = []
        yield names.append
        for name in reversed(names):
            with suppress(NotFound):
                engine.remove_image(engine.inspect_image(name)["Id"], force=True)

    def test_the_guides_example_builds_and_verifies_an_image(self, load, cache_home, monkeypatch, remove, registry):
        load(dict(self.FILES))
        monkeypatch.setenv("ENVBUILD_CACHE", str(cache_home))
        guide = (ROOT / "docs/guides/python-api.md").read_text("utf-8")
        example = re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1].replace("/path/to/project", str(load.root))
        environ, printed = dict(os.environ), []
        exec(example, scope := {"print": printed.append})
        remove((image := scope["image"]).id)
        assert printed == ["cpu"] and image.size > 10**7

        published = envbuild.push(image, registry.name)
        assert f"{registry.name}:{image.environment.name}" in published.references
        assert envbuild.make(load(cache=cache_home), locked=True).id == image.id
        assert dict(os.environ) == environ

    def test_an_image_that_fails_raises_and_is_not_pushed(self, engine, load, cache_home, remove, registry):
        files = dict(self.FILES) | {"train.py": "import onnxruntime, absent_module\n"}
        project = load(files, Options(copy=["."], command="python train.py"), cache=cache_home)
        image = envbuild.build(envbuild.resolve(project))
        remove(image.id)
        assert image.report.level == "unverified"
        for stage in (
            envbuild.verify,
            lambda image: envbuild.push(image, registry.name),
            lambda _: envbuild.make(project),
        ):
            with pytest.raises(errors.VerificationFailed, match="absent_module") as raised:
                stage(image)
            assert raised.value.report.level == "failed" and raised.value.image.startswith("envbuild-failed:")
            assert engine.inspect_image(image.id)["RepoTags"] == [raised.value.image]
        assert not registry.repository().tags()
