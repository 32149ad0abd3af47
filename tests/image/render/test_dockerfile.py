import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

import locks
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.image.build.layers import key_of
from envbuild.image.render import render
from envbuild.image.render.dockerfile import build_context, dockerfile
from envbuild.model.image_spec import BuildStep, Text, with_ancestors
from envbuild.model.lock import Replacement, SourceBuild


def wheel(name, size, tag="py3-none-any"):
    return replace(locks.file(name, "pypi", f"{name}-1.0-{tag}.whl"), size=size)


def with_packages(wheels):
    return replace(locks.CPU, layers=locks.CPU.layers | {"packages": tuple(wheels)})


def lower_layers(lock):
    """All but the small text files on top."""
    return [layer for layer in render(lock).layers if not isinstance(layer, Text)]


def keys(lock):
    return {layer.name: key_of(layer) for layer in lower_layers(lock)}


NVIDIAS = {name: (wheel(f"nvidia-{name}", 10**8, "py3-none-manylinux1_x86_64"),) for name in ("cuda", "cudnn")}
WHEELS = replace(locks.GPU, layers=locks.GPU.layers | NVIDIAS | {"packages": (wheel("big", 10**8), wheel("tqdm", 9))})
DOCOPT = locks.file("docopt", "pypi", "docopt-1.0.tar.gz")
CASES = {"cpu": locks.CPU, "gpu": locks.GPU, "extras": locks.EXTRAS, "on-base": locks.ON_BASE, "wheels": WHEELS}
CASES["sources"] = replace(
    with_packages([wheel("big", 10**8), DOCOPT, wheel("tqdm", 9)]), replacements=(Replacement("big-too", "1.0", "big"),)
)


KERNELS = locks.file("kernels", "pypi", "kernels-1.0.tar.gz")
TOOLCHAIN = (
    locks.file("nvcc", "conda-forge", "linux-64/nvcc-1.0-0.conda", take=("devel",)),
    locks.file("g++", "debian", "pool/main/g/gcc/g++_1.0_amd64.deb"),
    wheel("setuptools", 9),
)
CASES["compiled"] = replace(
    locks.GPU,
    layers=locks.GPU.layers | {"toolchain": TOOLCHAIN, "packages": (KERNELS,)},
    builds=(
        SourceBuild("kernels", (TOOLCHAIN[2].filename,), architectures=("8.6",)),
        SourceBuild("mine", (TOOLCHAIN[2].filename,), directory="."),
    ),
)


@pytest.mark.parametrize("name", CASES)
def test_each_stage_of_the_dockerfile_holds_the_layers_that_make_uses(name):
    image_spec = render(CASES[name])
    steps = {layer.name: layer for layer in with_ancestors(image_spec.layers) if isinstance(layer, BuildStep)}
    stages = {"scratch": [], "own-image": []}
    for stage in dockerfile(CASES[name]).split("\nFROM ")[1 + bool(image_spec.base_image) :]:
        start, _, stage_name = stage.partition("\n")[0].partition(" AS ")
        layers = stages[start] + re.findall(r"^(?:ADD |COPY --from=)([\w-]+)", stage, re.MULTILINE)
        if step := steps.pop(stage_name, None):
            assert layers == [parent.name for parent in step.parents]
        stages[stage_name] = [*layers, stage_name] if step else layers
    assert not steps
    assert stages[""] == [layer.name for layer in lower_layers(CASES[name])]


@pytest.mark.parametrize("name", CASES)
def test_the_whole_dockerfile(name, golden):
    golden(f"{name}.Dockerfile", dockerfile(CASES[name]))


@pytest.mark.parametrize("name", CASES)
def test_the_context_holds_just_what_the_dockerfile_copies(name):
    context = build_context(CASES[name])
    lines = [line.split() for line in context["Dockerfile"].splitlines() if line.startswith(("ADD ", "COPY "))]
    copied = {words[1] for words in lines if not words[1].startswith("--from")}
    holders = [copied & {path, *map(str, PurePosixPath(path).parents)} for path in context if path != "Dockerfile"]
    assert all(holders) and set().union(*holders) == copied


def test_a_source_release_adds_one_layer_and_leaves_the_wheels_layers_as_they_are():
    wheels = [wheel(name, size) for name, size in {"big": 10**8, "middle": 10**6, "tqdm": 9}.items()]
    before, after = (keys(with_packages([*wheels, *more])) for more in ([], [DOCOPT]))
    assert after == before | {"packages-sources": after["packages-sources"]}
    assert list(after)[-1] == "packages-sources"


@pytest.mark.skipif(sys.platform == "win32", reason="runs a POSIX shell")
@pytest.mark.parametrize(("name", "text", "status"), [("core.py", "2", 1), ("core.py", "1", 0), ("plugin.py", "2", 0)])
def test_the_dockerfile_stops_if_a_source_would_overwrite_the_framework(tmp_path, name, text, status):
    for root, file, content in (("opt/python", "core.py", "1"), ("tmp/layer", name, text)):
        (package := tmp_path / root / "lib/python3.10/site-packages/tensorflow").mkdir(parents=True)
        (package / file).write_text(content)
    lines = dockerfile(CASES["sources"]).replace("\\\n", "").splitlines()
    [check] = [line.removeprefix("RUN ") for line in lines if "cmp" in line]
    moved = check.replace(" /tmp/", f" {tmp_path}/tmp/").replace(" /opt/", f" {tmp_path}/opt/")
    assert subprocess.run(moved, shell=True).returncode == status


def test_another_framework_shares_every_layer_below_its_own():
    other = replace(locks.GPU, layers=locks.GPU.layers | {"framework": locks.GPU.layers["framework"][:1]})
    shared = [one.name for one, two in zip(lower_layers(locks.GPU), lower_layers(other), strict=True) if one == two]
    assert shared == ["cuda", "cudnn", "base", "loader", "python"]


def test_the_users_packages_leave_the_layers_below_alone():
    without, with_extras = lower_layers(locks.GPU), lower_layers(locks.EXTRAS)
    assert with_extras[: len(without)] == without
    assert [layer.name for layer in with_extras[len(without) :]] == ["apt", "packages", "packages-sources"]


def test_cuda_lies_lowest_and_is_the_same_for_another_python_and_another_debian():
    layers = WHEELS.layers | {"base": (locks.file("dash", "debian", "pool/dash_1.0_amd64.deb"),)}
    other = replace(WHEELS, environment=replace(WHEELS.environment, python="3.12"), layers=layers)
    shared = [name for name, key in keys(WHEELS).items() if keys(other)[name] == key]
    assert shared == list(keys(WHEELS))[:2] == ["cuda", "cudnn"]


@settings(max_examples=20, deadline=None)
@given(st.dictionaries(st.from_regex(r"[a-y]{1,8}", fullmatch=True), st.integers(1, 10**8), min_size=1, max_size=40))
def test_each_wheel_is_in_one_layer_and_one_more_changes_only_its_own(sizes):
    wheels = [wheel(name, size) for name, size in (sizes | {"zarr": 10**7}).items()]
    steps = [layer for layer in render(with_packages(wheels)).layers if layer.name.startswith("packages")]
    installed = [file for step in steps for file in step.inputs.values() if not isinstance(file, str)]
    assert Counter(installed) == Counter(wheels)
    before, after = keys(with_packages(wheels[1:])), keys(with_packages(wheels))
    assert sum(before.get(name) != key for name, key in after.items()) == 1


def test_debian_packages_leave_the_wheels_layers_alone():
    added = replace(WHEELS, layers=WHEELS.layers | {"apt": locks.EXTRAS.layers["apt"]})
    assert keys(added).items() - keys(WHEELS).items() == {("apt", keys(added)["apt"])}


def test_two_sources_with_one_file_name_are_kept_apart():
    files = tuple(locks.file(name, "url", "master.zip", url=f"https://git.example/{name}") for name in "ab")
    context = build_context(replace(locks.CPU, layers=locks.CPU.layers | {"packages": files}))
    assert (context["sources/a/master.zip"], context["sources/b/master.zip"]) == files
