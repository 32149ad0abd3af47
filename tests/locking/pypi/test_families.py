"""Packages that install the same files, on an index of the test's own."""

import json
from dataclasses import replace

import pytest
from world import RECIPE, adding, versions

from envbuild.errors import Conflict, InvalidLock
from envbuild.model import lockfile
from envbuild.model.environment import Framework
from envbuild.model.lock import Replacement
from envbuild.util.reporter import Reporter

GUI, HEADLESS = "opencv-python", "opencv-python-headless"
CONTRIB, CONTRIB_HEADLESS = "opencv-contrib-python", "opencv-contrib-python-headless"


class Messages(Reporter):
    def __init__(self):
        self.notes, self.warnings = [], []
        self.note, self.warn = self.notes.append, self.warnings.append


@pytest.fixture
def world(world):
    for name in (GUI, HEADLESS, CONTRIB, CONTRIB_HEADLESS):
        world.release(name, "4.5", "2023-01-01", "numpy")
        world.release(name, "4.7", "2023-05-01", "numpy")
        world.release(name, "4.11", "2025-01-01", "numpy")
    world.release("detector", "1", "2023-05-01", GUI)
    world.release("augmenter", "1", "2023-05-01", f"{HEADLESS}<4.6")
    world.release("tracker", "1", "2023-05-01", CONTRIB)
    world.release("abandoned", "1", "2021-01-01", GUI)
    world.release(GUI, "4.2", "2020-12-01", "numpy")
    world.release(HEADLESS, "4.2", "2020-12-01", "numpy")
    world.release("augmenter", "0.9", "2023-04-01", HEADLESS)
    for name in ("libgl1", "libsm6", "libxext6", "libxrender1"):
        world.deb(name)
    world.deb("libglib2.0-0")
    return world


def opencv(lock):
    return [f"{file.name} {file.version}" for file in lock.files if file.name.startswith("opencv")]


@pytest.mark.parametrize(
    ("packages", "member", "version", "replaced"),
    [
        ([GUI, f"{HEADLESS}==4.5"], GUI, "4.5", [HEADLESS]),
        ([GUI, f"{HEADLESS}==4.11"], GUI, "4.11", [HEADLESS]),
        (["detector", "augmenter"], GUI, "4.5", [HEADLESS]),
        (["detector", HEADLESS], HEADLESS, "4.7", [GUI]),
        (["tracker", "detector", HEADLESS], CONTRIB, "4.7", [GUI, HEADLESS]),
        (["tracker", CONTRIB_HEADLESS], CONTRIB_HEADLESS, "4.7", [CONTRIB]),
        (["abandoned", HEADLESS], HEADLESS, "4.7", [GUI]),
        (["detector"], GUI, "4.7", []),
    ],
)
def test_one_member_is_locked_in_a_version_that_satisfies_all(world, packages, member, version, replaced):
    messages = Messages()
    lock = world.lock(adding(*packages), reporter=messages)
    assert opencv(lock) == [f"{member} {version}"]
    assert lock.replacements == tuple(Replacement(name, version, member) for name in replaced)
    assert all(f"{member} {version} is installed in place of {name} " in "".join(messages.notes) for name in replaced)
    assert not messages.warnings
    assert ("apt" in lock.layers) == (not member.endswith("headless"))


def test_pins_that_disagree_give_the_newer_with_a_warning(world):
    messages = Messages()
    assert opencv(world.lock(adding(f"{GUI}==4.5", f"{HEADLESS}==4.7"), reporter=messages)) == [f"{HEADLESS} 4.7"]
    assert "code that needs 4.5 may fail" in messages.warnings[0]


def test_the_member_that_replaces_a_required_package_is_required(world):
    lock_spec = replace(adding("tracker", HEADLESS), required=(HEADLESS,))
    assert world.lock(lock_spec).required == (CONTRIB,)


def test_locking_again_keeps_the_member_and_its_version(world):
    first = world.lock(adding("detector", f"{HEADLESS}==4.5"))
    assert opencv(world.lock(adding("detector", HEADLESS), first)) == [f"{HEADLESS} 4.5"]


def test_the_member_that_the_framework_needs_stays(world):
    for name in ("nvidia-nccl-cu11", "nvidia-nccl-cu12"):
        world.release(name, "2.20", "2023-01-01")
    world.release("booster", "1", "2023-05-01", "nvidia-nccl-cu12")
    lock = world.lock(adding("booster", lock_spec=replace(RECIPE, requirements=("torch==2.0.0", "nvidia-nccl-cu11"))))
    assert versions(lock, "nvidia-nccl-cu11", "nvidia-nccl-cu12") == ["2.20", None]


@pytest.mark.parametrize("package", ["onnxruntime-openvino==1.20", "accelerated"])
def test_another_build_of_the_framework_is_refused(world, package):
    world.release("onnxruntime", "1.22", "2023-05-01")
    world.release("onnxruntime-openvino", "1.20", "2023-01-01")
    world.release("accelerated", "1", "2023-05-01", "onnxruntime-openvino")
    environment = replace(RECIPE.environment, frameworks=(Framework("onnxruntime", "1.22"),))
    lock_spec = replace(RECIPE, environment=environment, requirements=("onnxruntime==1.22",))
    with pytest.raises(Conflict, match=f"{package} would overwrite the files of onnxruntime") as caught:
        world.lock(adding(package, "detector", lock_spec=lock_spec))
    assert caught.value.culprits == (package,)


@pytest.mark.parametrize("change", [{"name": "../x"}, {"version": "1\nRequires-Dist: x"}, {"by": "absent"}])
def test_a_malformed_replacement_is_refused(world, change):
    document = json.loads(lockfile.dumps(world.lock(adding(GUI, HEADLESS))))
    document["replacements"][0] |= change
    with pytest.raises(InvalidLock):
        lockfile.loads(json.dumps(document).encode(), "the lock")
