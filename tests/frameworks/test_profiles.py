"""The directory of each framework is complete, and adding a directory is enough to support a new framework."""

import ast
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from installed import bare_python

import envbuild
from envbuild import frameworks
from envbuild.checks import verify_target
from envbuild.errors import BadInput
from envbuild.image.render import render, workspace
from envbuild.image.render.dockerfile import dockerfile
from envbuild.matrix import load
from envbuild.model import lockfile
from envbuild.model.environment import Framework

SOURCE = Path(envbuild.__file__).parent
GENERAL_CODE = ["checks", "image/render", "diagnose/bench", "diagnose/scripts", "frameworks/scripts"]
TOY = {
    "__init__.py": """
from envbuild.frameworks import Profile

PROFILE = Profile(
    name="abacus",
    title="Abacus",
    module="abacus",
    distributions=("abacus-ml",),
    device_env=lambda release, gpu: {"ABACUS_RATE": "0.1"},
    caches={"ABACUS_CACHE": ".cache/abacus"},
    strip="abacus*",
)
""",
    "scripts/layout.py": """
from ...scripts.layouts import Layout

LAYOUT = Layout(package="abacus", files=("abacus/*.so",))
""",
    "scripts/train.py": """
import os

import abacus

def describe():
    return {"version": abacus.VERSION}

def train(gpu, record):
    weight = 0.0
    for _ in range(abacus.STEPS):
        record((weight - 3) ** 2)
        weight -= float(os.environ["ABACUS_RATE"]) * 2 * (weight - 3)
    return "cpu"
""",
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Adds the directory of a framework called abacus."""
    for path, text in TOY.items():
        file = tmp_path / "frameworks/abacus" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    monkeypatch.setattr(frameworks, "__path__", [*frameworks.__path__, str(tmp_path / "frameworks")])
    yield
    sys.modules.pop("envbuild.frameworks.abacus", None)


def lock_with(name):
    path = Path(__file__).parents[1] / "model/format-1.lock"
    lock = lockfile.loads(path.read_bytes(), path.name)
    return replace(lock, environment=replace(lock.environment, frameworks=(Framework(name, "1.5"),)))


@pytest.mark.parametrize(("steps", "level"), [(20, "cpu"), (1, "failed"), (0, "failed")])
def test_a_directory_alone_has_a_framework_found_and_trained(toy, tmp_path, monkeypatch, steps, level):
    (tmp_path / "site/abacus_ml-1.5.dist-info").mkdir(parents=True)
    (tmp_path / "site/abacus.py").write_text(f"VERSION, STEPS = '1.5', {steps}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    report = verify_target(bare_python(tmp_path / "python"), matrix=load())
    assert (report.level, report.frameworks) == (level, (Framework("abacus", "1.5"),))
    assert "abacus.train-cpu" in [check.name for check in report.checks]


def test_a_directory_alone_shapes_the_image_and_the_workspace(toy):
    lock = lock_with("abacus")
    assert "site-packages/abacus*" in dockerfile(lock)
    assert workspace.variables(lock.environment)["ABACUS_CACHE"] == "/home/user/.cache/abacus"


def test_a_lock_whose_framework_has_no_directory_is_not_rendered():
    with pytest.raises(BadInput, match="no training script for 'abacus'"):
        render(lock_with("abacus"))


@pytest.mark.parametrize("name", ["scripts", "schema", "__pycache__", "", "..", "torch/scripts", "Torch"])
def test_only_a_frameworks_directory_is_a_framework(name):
    assert not frameworks.has_profile(name)


def test_the_matrix_and_the_directories_name_the_same_frameworks():
    assert sorted(load().frameworks) == list(frameworks.names())


@pytest.mark.parametrize("name", frameworks.names())
def test_a_directory_is_complete(name):
    profile = frameworks.profile(name)
    needed = {"train" if profile.trains else "compute", "backend" if profile.is_front_end else "layout"}
    needed |= {"timing"} if profile.module and not profile.is_front_end else set()
    needed |= {"probe"} if profile.probe((99, 0)) else set()
    assert needed <= {script.stem for script in (frameworks.directories()[name] / "scripts").iterdir()}
    row = load().frameworks[name]
    said = (profile.name, profile.is_front_end, profile.is_secondary, profile.needs_gpu)
    assert said == (name, bool(row.backends), row.secondary, row.needs_gpu)
    assert {build.package for build in row.builds} <= {None, *profile.distributions}


def test_asking_for_a_directory_imports_no_profile():
    program = (
        "import sys, envbuild.frameworks as f; print(f.has_profile('jax'), 'envbuild.frameworks.jax' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]


@pytest.mark.parametrize("directory", GENERAL_CODE)
def test_general_code_names_no_framework(directory):
    names = "|".join(profile.name for profile in frameworks.importable().values())
    assert (SOURCE / directory).is_dir()
    for file in (SOURCE / directory).rglob("*.py"):
        assert not re.findall(rf"[\"'/_]({names})|({names})[\"'/_]", file.read_text("utf-8"), re.IGNORECASE), file


@pytest.mark.parametrize("file", sorted(SOURCE.rglob("scripts/*.py")), ids=lambda file: str(file.relative_to(SOURCE)))
def test_scripts_keep_to_python_3_6(file):
    tree = ast.parse(file.read_text("utf-8"), feature_version=(3, 6))
    imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level}
    assert not {name.partition(".")[0] for name in imported} & {"__future__", "envbuild", "dataclasses"}
    subscripted = {ast.unparse(node.value) for node in ast.walk(tree) if isinstance(node, ast.Subscript)}
    assert not subscripted & {"dict", "list", "set", "tuple"}
