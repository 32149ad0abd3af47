"""Every line, file and project setting is either used or named."""

from dataclasses import replace

import pytest
from format_1 import as_format_1
from locks import CPU, file

from envbuild.errors import BadInput
from envbuild.model import lockfile
from envbuild.model.lock_migration import hash_inputs
from envbuild.model.options import Options
from envbuild.pipeline.staleness import LockCheck
from envbuild.resolver.planner import plan_request

PYPROJECT = """
[project]
name = "mine"
dependencies = ["onnxruntime", "six"]
[project.optional-dependencies]
dev = ["pytest"]
"""
UV_LOCK = 'version = 1\n[[package]]\nname = "six"\nversion = "1.15.0"\n'


def conda(*specs):
    return "dependencies:\n" + "".join(f"- {spec}\n" for spec in ("pytorch", *specs))


def named(found):
    return {note.location.text: note.reason for note in found.plan.left_out}


@pytest.mark.parametrize("name", ["libtmux", "libsass", "libusb1", "qt-material", "cuda-python", "cuda-bindings"])
@pytest.mark.parametrize("rest", ["", "=1.2.3=pyhd8ed1ab_0"])
def test_condas_python_packages_are_not_taken_for_system_libraries(plan, name, rest):
    found = plan(conda(name + rest, "libpng", "cuda-cudart"), "environment.yml")
    assert found.packages == [f"{name}==1.2.3" if rest else name]
    assert set(named(found)) == {"libpng", "cuda-cudart"}


def test_an_unknown_python_package_with_a_librarys_name_is_neither_dropped_nor_guessed(plan):
    text = conda("libother=1.0=pyhd8ed1ab_0", "libpart=2.0=py310h0123abc_0")
    with pytest.raises(BadInput, match=r"environment.yml:3: .*--with libother.*--without libother"):
        plan(text, "environment.yml")
    assert plan(text, "environment.yml", packages=("libother",)).packages == ["libother"]
    found = plan(text, "environment.yml", without=("libother",))
    assert (found.packages, "name on PyPI is not known" in found.left_out[4]) == ([], True)


def test_a_lock_that_lacks_such_a_package_is_stale(write, facts):
    check = LockCheck(Options(files=(write("environment.yml", conda("libtmux")),)), facts)
    today, inputs_hash = plan_request(check.options, facts), hash_inputs(check.options, check.files, [])

    def is_current(lock):
        return check.is_current(lockfile.loads(as_format_1(lock, request=inputs_hash).encode(), "the lock"), today)

    assert not is_current(CPU)
    packages = (file("libtmux", "pypi", "libtmux-1.0-py3-none-any.whl"),)
    assert is_current(replace(CPU, layers=CPU.layers | {"packages": packages}))


@pytest.mark.parametrize("name", ["pixi.toml", "pixi.lock"])
def test_pixis_files_are_rejected(plan, name):
    with pytest.raises(BadInput, match="pixi workspace export"):
        plan('[dependencies]\npytorch = "2.*"', name, specs=("torch",))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Cargo.toml", '[dependencies]\nserde = "1"', "no dependencies"),
        ("setup.cfg", "[flake8]\nmax-line-length = 120", "no dependencies"),
        ("pyproject.toml", '[project]\nname = "a"\ndynamic = ["dependencies"]', "computes"),
        ("pyproject.toml", '[tool.hatch.envs.default]\ndependencies = ["six"]', "not read"),
    ],
)
def test_a_file_or_table_that_is_not_understood_is_named(plan, name, text, message):
    (note,) = plan(text, name, specs=("torch",)).plan.left_out
    assert (note.location.file, message in note.reason) == (name, True)


def test_every_unused_part_of_a_dockerfile_is_named(plan):
    text = """
        FROM nvcr.io/nvidia/pytorch:19.10-py3
        WORKDIR /app
        ENV HF_TOKEN=hunter2
        RUN apt-get update && apt-get install -y cmake ffmpeg && rm -rf /var/lib/apt/lists
        RUN pip install h5py numpy==$NUMPY -c pins.txt && pip install -e .
        RUN conda install -c conda-forge -c lab libpng
        RUN cd apex && python setup.py install --token hunter2
        """
    found = plan(text, "Dockerfile", specs=("torch",))
    assert (found.packages, found.extras.apt) == (["h5py"], ("ffmpeg",))
    assert set(named(found)) == {
        *("FROM nvcr.io/nvidia/pytorch:19.10-py3", "ENV HF_TOKEN", "cmake", "numpy==$NUMPY", "-c pins.txt"),
        *("pip install -e .", "-c lab", "libpng", "python setup.py"),
    }


@pytest.mark.parametrize("base", ["ubuntu", "tensorflow/tensorflow:latest-gpu", "python:slim", "$BASE"])
def test_a_base_image_that_says_nothing_is_named(plan, base):
    assert list(named(plan(f"FROM {base}", "Dockerfile", specs=("torch",)))) == [f"FROM {base}"]


def test_a_tools_lock_is_named_if_unread_and_takes_the_groups_if_read(plan, write):
    write("uv.lock", UV_LOCK)
    assert [note.location.file for note in plan(PYPROJECT, "pyproject.toml", "[dev]").plan.left_out] == ["uv.lock"]
    (note,) = plan(UV_LOCK, "uv.lock").plan.left_out
    assert '-f "uv.lock[dev]"' in note.reason


def test_a_version_that_no_index_can_have_is_rejected_at_its_line(plan):
    text = "torch\nchardet===2.17ubuntu1\npython-apt===2.4.0ubuntu1\nsix===1.16.0"
    with pytest.raises(BadInput, match=r"requirements.txt:2: .*chardet==2.17,"):
        plan(text)
    assert plan(text, packages=("chardet",)).packages == ["chardet", "six===1.16.0"]


@pytest.mark.parametrize("given", ["pyproject.toml[dev]", "uv.lock[dev]"])
def test_optional_groups_add_to_the_project(envbuild, write, given):
    write("pyproject.toml", PYPROJECT)
    write("uv.lock", UV_LOCK)
    write("envbuild.yaml", "files: [uv.lock]\npython: 3.11\nwith: [tqdm]")
    found = envbuild("resolve", "-f", given, "--json").json
    assert (found["python"], found["packages"]) == ("3.11", ["pytest", "six", "tqdm"])
    assert (found["constraints"], found["left_out"]) == (["six==1.15.0"], [])


@pytest.mark.parametrize("words", [["onnxruntime"], ["-f", "other.txt"]])
def test_a_project_that_another_request_replaces_is_named(envbuild, write, words):
    write("other.txt", "onnxruntime")
    write("envbuild.yaml", "frameworks: [onnxruntime]\nwith: [tqdm]")
    assert "envbuild.yaml is not used" in envbuild("resolve", *words, "--json").json["warnings"][-1]
    assert envbuild("resolve", *words, "-f", "envbuild.yaml", "--json").json["packages"] == ["tqdm"]


def test_run_names_the_lines_that_are_left_out(envbuild, write, tmp_path):
    write("environment.yml", conda("libpng=1.6=h0_0", "zlib", "pywin32").replace("pytorch", "onnxruntime"))
    message = envbuild(
        "run", "-f", "environment.yml", "--", "true", env={"DOCKER_HOST": f"unix://{tmp_path}/none"}
    ).stderr
    assert "Left out libpng, zlib: this is a system library" in message
    assert "Left out pywin32: " in message
