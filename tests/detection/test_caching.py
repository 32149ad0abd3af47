"""Detection is repeated when anything that it was computed from changes, and only then."""

import os
import shutil
from pathlib import Path

import pytest
from repositories import commit, git
from stages import resolved

from envbuild import services as services_module
from envbuild.detection import reconcile, scanner
from envbuild.model.application import Application
from envbuild.model.options import Options
from envbuild.pipeline.imports import project_imports
from envbuild.services import Services
from envbuild.util.resources import MATRIX


@pytest.fixture
def detect(write, monkeypatch, tmp_path_factory):
    """Loads the directory as `run` does. The indexes accept every package, and `detect.tries` counts the questions."""
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path_factory.mktemp("cache")))

    def check_packages(reconciler):
        detect.tries += 1
        return reconciler.plan_with_matrix()

    def detect(*command, **options):
        job = Application(command=command)
        return resolved(Options(**options), Services(), job=job)

    detect.tries = 0
    monkeypatch.setattr(reconcile._Reconciler, "check_packages", check_packages)
    write("train.py", "import onnxruntime\n")
    return detect


def found(resolution):
    return [one.name for one in resolution.environment.frameworks] + sorted(
        resolution.project.origin.detection.options.also
    )


def test_a_new_import(detect, write):
    assert found(detect()) == ["onnxruntime"]
    write("train.py", "import onnxruntime, sklearn\n")
    assert found(detect()) == ["onnxruntime", "scikit-learn"]


def test_an_edit_that_keeps_the_size_and_the_time(detect, write):
    path = write("train.py", "import onnxruntime, scipy")
    before = path.stat()
    assert found(detect()) == ["onnxruntime", "scipy"]
    write("train.py", "import onnxruntime, sympy")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found(detect()) == ["onnxruntime", "sympy"]


def test_another_branch_and_another_repository(detect, write):
    commit("2024-06-01")
    first = detect()
    git("checkout", "-b", "other")
    write("train.py", "import jax\n")
    commit("2024-06-02")
    assert found(detect()) == ["jax"]
    git("checkout", "-")
    assert (detect().environment, detect.tries) == (first.environment, 2)

    shutil.rmtree(".git")
    commit("2022-06-01")
    assert detect().environment.frameworks != first.environment.frameworks


def test_the_readme_and_the_scripts_that_it_runs(detect, write):
    write("examples/a.py", "import sklearn")
    write(".ci/deep/er/go.sh", "true")
    assert found(detect()) == ["onnxruntime"]
    write("README.md", "Needs Python 3.10. Run `bash .ci/deep/er/go.sh`.")
    assert (detect().environment.python, found(detect())) == ("3.10", ["onnxruntime"])
    write(".ci/deep/er/go.sh", "python examples/a.py")
    assert found(detect()) == ["onnxruntime", "scikit-learn"]


def test_the_matrix_and_envbuilds_own_code(detect, write, monkeypatch, tmp_path_factory):
    matrix = Path(shutil.copy(MATRIX, tmp_path_factory.mktemp("matrix")))
    write("train.py", "import onnxruntime, sklearn")
    assert found(detect(matrix=matrix)) == ["onnxruntime", "scikit-learn"]
    matrix.write_text(matrix.read_text("utf-8").replace("scikit-learn", "scikit-other"), "utf-8")
    assert found(detect(matrix=matrix)) == ["onnxruntime", "scikit-other"]
    monkeypatch.setattr(services_module, "code_digest", lambda: "a later envbuild")
    assert detect(matrix=matrix).project.origin.is_new


@pytest.mark.parametrize(
    "command",
    [
        ("python", "examples/fit.py"),
        ("sh", "-c", "cd examples && python -m fit"),
        ("python", "scratch/try.py"),
        ("python", "-c", "import os; import sklearn"),
    ],
)
def test_the_command(detect, write, command):
    write("examples/fit.py", "import sklearn")
    write("scratch/try.py", "import helper")
    write("scratch/helper.py", "import sklearn")
    write("scratch/old.py", "import tensorflow")
    write(".gitignore", "scratch/")
    assert found(detect("bash")) == ["onnxruntime"]
    resolution = detect(*command)
    assert found(resolution) == ["onnxruntime", "scikit-learn"]
    assert [one.module for one in project_imports(resolution.project).command] == ["sklearn"]
    for name in ("examples/fit.py", "scratch/helper.py"):
        write(name, "import scipy")
    assert found(detect(*command)) == ["onnxruntime", "scikit-learn" if "sklearn" in command[-1] else "scipy"]


def test_a_command_that_imports_nothing_new_costs_no_detection(detect):
    detect("bash")
    assert not any(
        detect(*line.split()).project.origin.is_new for line in ("python train.py", "python -m pip list", "ls")
    )


def test_in_a_project_the_command_is_checked_and_changes_no_plan(detect, write, monkeypatch):
    write("envbuild.yaml", "frameworks: [onnxruntime]")
    write("examples/fit.py", "import sklearn")
    monkeypatch.chdir("examples")
    resolution = detect("python", "fit.py")
    assert resolution.plan.lock_spec == detect().plan.lock_spec
    imports = project_imports(resolution.project)
    assert [[one.module for one in part] for part in imports] == [["onnxruntime"], ["sklearn"]]


def test_an_ordinary_edit_scans_one_file_and_asks_no_index(detect, write, monkeypatch):
    write("model.py", "import scipy\n")
    for name in ("model.py", "train.py"):
        os.utime(name, (1.6e9, 1.6e9))
    monkeypatch.setattr("envbuild.cache.stamps._TIMESTAMP_RESOLUTION", 0)
    first = detect("python", "train.py")
    scanned, scan = [], scanner.scan
    monkeypatch.setattr(scanner, "scan", lambda path, watched: scanned.append(path.name) or scan(path, watched))

    assert "evidence" not in vars(detect("python", "train.py", "--epochs", "2").project.scanner)
    write("model.py", "# a comment\nimport scipy\n")
    second = detect("python", "train.py")
    assert (second.plan.lock_spec, second.project.origin.is_new) == (first.plan.lock_spec, False)
    assert (scanned, detect.tries) == (["model.py"], 1)
    assert "model.py:2 imports scipy" in [one.evidence for one in second.project.origin.detection.conclusions]
