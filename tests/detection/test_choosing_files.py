"""Which dependency files and which card a survey takes."""

import pytest
from repositories import surveyed

from envbuild.model.machine import Gpu, Machine

A100 = Machine((Gpu("Tesla T4", "7.5"), Gpu("NVIDIA A100-SXM4-40GB", "8.0")), "535.104.05")


@pytest.mark.parametrize(
    ("files", "chosen", "unused"),
    [
        (
            {"requirements.txt": "torch", "requirements-dev.txt": "pytest"},
            ["requirements.txt"],
            ["requirements-dev.txt"],
        ),
        ({"requirements.txt": "torch", "pyproject.toml": "[tool.ruff]"}, ["requirements.txt"], []),
        ({"requirements.txt": "six", "Pipfile": "[packages]\njax = '*'"}, ["Pipfile"], ["requirements.txt"]),
        (
            {"requirements.txt": "torch", "environment.yml": "dependencies: [pip: [-r requirements.txt]]"},
            ["environment.yml"],
            [],
        ),
        (
            {"requirements.txt": "torch", "environment.yml": "dependencies: [python=3.9]"},
            ["environment.yml", "requirements.txt"],
            [],
        ),
        ({"requirements/base.txt": "torch", "env.yaml": "DEBUG: 1"}, ["requirements/base.txt"], []),
        ({"model/requirements.txt": "jax", "docs/requirements.txt": "torch"}, ["model/requirements.txt"], []),
        (
            {
                "requirements.txt": "torch",
                "requirements-v2.txt": "jax",
                "README.md": "`pip install -r requirements-v2.txt`",
            },
            ["requirements-v2.txt"],
            ["requirements.txt"],
        ),
        (
            {"requirements-tpu.txt": "jax", "setup.py": "setup(install_requires=['jax'])"},
            ["setup.py"],
            ["requirements-tpu.txt"],
        ),
        (
            {
                "requirements.txt": "torch",
                "examples/requirements.txt": "jax",
                "README.md": "`pip install -r examples/requirements.txt`",
            },
            ["requirements.txt"],
            [],
        ),
        ({"requirements.txt": "torch", "sub/requirements.txt": "-r " + "x" * 300}, ["requirements.txt"], []),
    ],
)
def test_which_files_are_taken(write, files, chosen, unused):
    for name, text in files.items():
        write(name, text)
    detection = surveyed().detection
    assert ([*map(str, detection.options.files)], [*map(str, detection.unused)]) == (chosen, unused)


def test_the_newest_gpu_is_recorded_unless_the_cpu_is_meant(write):
    write(".python-version", "3.9.13\n")
    write("requirements.txt", "torch")
    options = surveyed(machine=A100).options
    assert (options.card, options.driver, options.python) == ("NVIDIA A100-SXM4-40GB", "535.104.05", "3.9")
    assert surveyed(machine=Machine((Gpu("NVIDIA Z9", "9.0"),), "600")).options.card == "9.0"
    write("requirements.txt", "tensorflow-cpu")
    assert surveyed(machine=A100).options.card is None


@pytest.mark.parametrize("name", ["requirements.txt", "app/requirements.txt"])
def test_a_file_that_cannot_be_read_is_passed_over_and_named(write, name):
    write(name, "torch 1.7")
    write("train.py", "import torch")
    found = surveyed()
    assert (found.options.files, found.frameworks.keys()) == ((), {"torch"})
    assert f"{name}:1" in found.warnings


@pytest.mark.parametrize("text", ["hunter2", "login me password hunter2", "--index-url https://hunter2.example"])
def test_nothing_outside_the_directory_is_read(write, tmp_path_factory, text):
    (external_imports := tmp_path_factory.mktemp("home") / "words").write_text(text)
    write("requirements.txt", f"torch\n-r {external_imports}")
    write("train.py", "import torch")
    write("sub/a.py", "").with_name("requirements.txt").symlink_to(external_imports)
    found = surveyed()
    assert (found.options.files, found.packages) == ((), [])
    assert "outside this directory" in found.warnings
    assert "hunter2" not in found.warnings


def test_no_other_repository_of_this_machine_is_taken(write):
    write("requirements.txt", "torch\nmine @ git+file:///home/me/private")
    write("train.py", "import torch")
    found = surveyed()
    assert found.packages == []
    assert "a repository on this machine" in found.warnings


def test_init_can_read_back_any_directories_name(write, envbuild):
    write("\N{HUGGING FACE} demo/requirements.txt", "torch==2.5.1")
    assert envbuild("init", "--offline").returncode == 0
    assert envbuild("resolve", "--json").json["frameworks"][0]["version"] == "2.5.1"
