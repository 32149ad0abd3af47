"""Detection does not depend on the current directory, and reads each dependency file once."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

import envbuild
from envbuild.cache import stamps
from envbuild.detection import rank
from envbuild.detection.reconcile import reconcile
from envbuild.detection.result_cache import cached_detection, reconcile_once, save_detection
from envbuild.detection.scanner import ProjectScanner
from envbuild.model.application import Application
from envbuild.model.machine import Machine
from envbuild.model.options import Options
from envbuild.pipeline.detect import load_detected
from envbuild.resolver.fallbacks import on_other_pythons, toolchain_alternatives
from envbuild.services import Services

# The pin of numpy conflicts with TensorFlow, so reconciling has to plan several times.
DEPENDENCY_FILES = {
    "requirements.txt": "-r base.txt\ntensorflow==2.2.0\nnumpy==2.0.0\n",
    "base.txt": "tqdm\n",
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["rich"]\n',
}
CODE = {"src/app/__init__.py": "import tensorflow, sklearn\n"}

counters: list[Counter] = []
# An audit hook cannot be removed, so it stays idle until a test adds a counter.
sys.addaudithook(lambda event, args: counters and event == "open" and counters[0].update([str(args[0])]))


@pytest.fixture
def root(tmp_path):
    for name, text in (DEPENDENCY_FILES | CODE).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def services(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ENVBUILD_CACHE", str(tmp_path_factory.mktemp("cache")))
    services = Services()
    services.sources, services.machine = None, Machine()
    return services


@pytest.fixture
def opened():
    counters.append(counter := Counter())
    yield counter
    counters.clear()


def open_scanner(root, services):
    return ProjectScanner(root, services.matrix, services.cache, services.fingerprint)


def detect(root, services, **given):
    scanner = open_scanner(root, services)
    detection = rank(scanner.evidence, Options(**given), services.matrix, services.machine)
    reconcile_once(detection, scanner.evidence, services, partial(reconcile, detection, scanner.evidence, services))
    save_detection(detection, scanner, services)
    return detection


def values(detection):
    return [(conclusion.option, conclusion.value) for conclusion in detection.conclusions]


def test_the_result_is_the_same_from_an_unrelated_directory(root, services, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(root)
    inside = detect(Path(), services)
    expected = inside.plan(services.matrix).lock_spec

    monkeypatch.chdir(tmp_path_factory.mktemp("unrelated"))
    Path("requirements.txt").write_text("torch\n")
    outside = detect(root, services)
    assert {("files", "requirements.txt"), ("also", ".")} <= set(values(outside))
    assert values(outside) == values(inside)
    assert outside.plan(services.matrix).lock_spec == expected

    monkeypatch.chdir(tmp_path_factory.mktemp("another"))
    cached = cached_detection(Options(), open_scanner(root, services), services)
    assert cached.plan(services.matrix).lock_spec == expected


def test_detection_and_every_fallback_open_each_dependency_file_once(root, services, opened, monkeypatch):
    monkeypatch.setattr(stamps, "_TIMESTAMP_RESOLUTION", 0)  # or files this new are also opened to be hashed
    (root / "src/app/__init__.py").rename(root / "train.py")
    plan = detect(root, services, gpu=True).plan(services.matrix)
    assert list(on_other_pythons(plan, services.matrix))
    assert toolchain_alternatives(plan, services.matrix)
    assert {name: opened[str(root / name)] for name in DEPENDENCY_FILES} == dict.fromkeys(DEPENDENCY_FILES, 1)


def test_a_local_package_is_listed_once_however_often_it_is_planned(root, services, opened):
    (root / "src/app/weights.bin").write_bytes(b"0")
    opened.clear()
    plan = detect(root, services).plan(services.matrix)
    assert plan.lock_spec.user_packages.local_packages
    assert list(on_other_pythons(plan, services.matrix))
    assert opened[str(root / "src/app/weights.bin")] == 1


def test_loading_and_resolving_a_detected_project_opens_each_dependency_file_once(root, services, opened, monkeypatch):
    monkeypatch.setattr(stamps, "_TIMESTAMP_RESOLUTION", 0)
    (root / "src/app/__init__.py").rename(root / "train.py")
    project = load_detected(Options(directory=root), None, services, Application(command=("train",)))
    envbuild.resolve(project)
    assert {name: opened[str(root / name)] for name in DEPENDENCY_FILES} == dict.fromkeys(DEPENDENCY_FILES, 1)
