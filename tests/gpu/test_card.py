"""All that only a real card can show. `pytest --gpu` runs these, and docs/guides/gpu-test.md describes them."""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import gpu_plugin
import pytest
from gpu_report import Environment, scrub
from job import FRAMEWORKS

from envbuild.errors import BadInput
from envbuild.frameworks import importable
from envbuild.pipeline.run.scripts import driver

pytestmark = pytest.mark.gpu

_ON_THE_CARD = ("train-gpu", "run-gpu")
_DRIVER_CHECKS = ("card", "nouveau", "driver", "driver-versions")
_ENGINE_CHECKS = ("container-toolkit", "container-gpu", "wsl2-docker-desktop")


@dataclass
class Subject:
    """A Python or an image, once it has been verified."""

    record: Environment
    target: list[str]
    """The words that name it to `bench`."""
    python: str
    request: list[str] | None = None

    def frameworks(self, among=None):
        """Those that trained on the card."""
        passed = [check["name"].partition(".") for check in self.record.checks if check["status"] == "passed"]
        found = [name for name, _, check in passed if check in _ON_THE_CARD and (among is None or name in among)]
        return found or pytest.skip("no framework that this test knows has trained on the card")


def require(condition, problem):
    """Unlike `assert`, this adds no values of its own to what the report quotes."""
    if not condition:
        pytest.fail(problem, pytrace=False)


def failures(checks, among=None):
    failed = [check for check in checks if check["status"] == "failed" and (among is None or check["name"] in among)]
    return "; ".join(f"{check['name']}: {check['detail']}" for check in failed)


def result_of(command, *words, **options):
    document = gpu_plugin.envbuild_json(command, *words, **options)
    require("error" not in document, document.get("error", {}).get("message"))
    return document


@pytest.fixture(scope="session")
def report(pytestconfig):
    report = pytestconfig.stash[gpu_plugin.REPORT]
    report.take_machine(result_of("doctor"))
    return report


@pytest.fixture(scope="session")
def cards(report):
    return report.machine["cards"] or pytest.skip("there is no GPU")


@pytest.fixture(scope="session")
def verified():
    return {}


@pytest.fixture
def subject(request, report, cards, verified):
    """Each is verified once. If that gives no result, its later tests are skipped."""
    name, kind, given = request.param
    if name not in verified:
        verified[name] = None
        verified[name] = _python(name, given) if kind == "python" else _image(name, shlex.split(given), report)
        report.environments.append(verified[name].record)
    return verified[name] or pytest.skip("it was not verified")


@pytest.fixture
def image(subject):
    """A test that asks for this gets only the subjects that are images."""
    return subject


def _python(name, path):
    try:
        inventory = gpu_plugin.inventory_of(path)
    except BadInput as error:
        pytest.fail(error.message, pytrace=False)
    versions = [f"{framework.name} {framework.version}" for framework in inventory.frameworks]
    record = Environment(name, "python", ", ".join([*versions, f"Python {inventory.python}"]))
    record.take_checks(result_of("verify", "--interpreter", path, "--require-gpu"))
    python = gpu_plugin.interpreter_of(path)  # in full, since jobs run in another directory
    return Subject(record, ["--interpreter", python], python)


def _image(name, words, report):
    if not report.machine["engine"]:
        pytest.skip("there is no container engine")
    made = gpu_plugin.envbuild_json(
        "make",
        *words,
    )
    if error := made.get("error"):
        require(error["code"] == "network", error["message"])
        pytest.skip("the image cannot be made with no network")
    record = Environment(name, "image", scrub(made["name"]))
    record.take_checks(made)
    return Subject(record, [made["image"]], "python", words)


@pytest.fixture
def job_directory(tmp_path):
    shutil.copy(Path(__file__).with_name("job.py"), tmp_path)
    return tmp_path


def test_a_card_is_detected(report):
    require(report.machine["cards"], f"No GPU was found. {failures(report.doctor, _DRIVER_CHECKS)}")


@pytest.mark.skipif(sys.platform != "linux", reason="it loads Linux's driver library")
def test_detection_agrees_with_cuda(cards):
    seen = json.loads(subprocess.run([sys.executable, "-I", driver.__file__], stdout=subprocess.PIPE).stdout or "{}")
    require(seen.get("gpus"), f"nvidia-smi lists a card, and CUDA none: {seen.get('error', 'the driver crashed')}")
    detected = {card["capability"] for card in cards}
    if None in detected:
        pytest.skip("this driver's nvidia-smi reports no capability")
    shown = {card["capability"] for card in seen["gpus"]}
    require(shown <= detected, f"nvidia-smi gives the capabilities {sorted(detected)}, and CUDA {sorted(shown)}")


def test_a_plan_is_made_for_this_machine(report, cards):
    if report.machine["processor"].lower() not in ("x86_64", "amd64"):
        pytest.skip("images are for x86-64")
    require(result_of("resolve", "torch", "--gpu")["fit"], "the plan took no card into account")


def test_doctor_finds_the_driver_sound(report, cards):
    require(not (found := failures(report.doctor, _DRIVER_CHECKS)), found)


def test_it_trains_on_the_card(subject):
    record = subject.record
    skipped = [check["detail"] for check in record.checks if (check["name"], check["status"]) == ("gpu", "skipped")]
    require(record.level == "gpu", f"the level is {record.level}; {failures(record.checks) or ' '.join(skipped)}")


def test_bench_times_the_card(subject):
    for framework in subject.frameworks(among=[known.name for known in importable().values()]):
        timed = result_of("bench", *subject.target, "--framework", framework)
        gpu = timed["gpu"] or {}
        require(gpu.get("card") and not gpu["error"], f"{framework} was not timed on the card: {gpu.get('error')}")
        require(timed["verdict"], timed.get("reason"))
        speeds = {device: timed[device]["timings"] for device in ("cpu", "gpu")}
        subject.record.bench.append({"framework": timed["framework"], "verdict": timed["verdict"]["id"], **speeds})


def test_bench_sees_a_job_use_the_card(subject, job_directory):
    for framework in subject.frameworks(among=FRAMEWORKS):
        watched = result_of(
            "bench", *subject.target, "--", subject.python, "job.py", framework, "15", cwd=job_directory
        )
        require(watched["job"]["status"] == 0, f"the job of {framework} ended with status {watched['job']['status']}")
        verdict = watched["verdict"] or pytest.skip(watched["reason"])
        require(verdict["id"] != "gpu-unused", f"{framework}: {verdict['evidence']}")
        subject.record.bench.append({"framework": framework, "job": verdict["id"]})


def test_doctor_gives_a_container_the_card(image):
    checks = result_of("doctor", "--image", *image.target)["checks"]
    statuses = {check["name"]: check["status"] for check in checks}
    require(statuses["container-gpu"] == "passed", f"no container saw the card. {failures(checks, _ENGINE_CHECKS)}")


@pytest.mark.parametrize(("options", "device"), [([], "gpu"), (["--gpus", "none"], "cpu")], ids=["usual", "none"])
def test_run_puts_a_job_on_the_device_asked_for(image, job_directory, options, device):
    for framework in image.frameworks(among=FRAMEWORKS):
        job = ("python", "job.py", framework, "0")
        done = gpu_plugin.run_envbuild("run", *image.request, *options, "--", *job, cwd=job_directory)
        require(f"ran on the {device}" in done.stdout, f"{framework}: status {done.returncode}; {done.stdout[-200:]}")
