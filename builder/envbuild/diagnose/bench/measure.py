"""Times two built-in models, or watches the user's job, in an image or a Python environment."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from envbuild.checks import target as targets
from envbuild.checks.inventory import Inventory, take_inventory
from envbuild.checks.libraries import read_binaries
from envbuild.checks.target import Target
from envbuild.checks.training import device_env
from envbuild.diagnose.bench.figures import Comparison, DeviceRun, JobRun
from envbuild.errors import BadInput, BuildFailed
from envbuild.frameworks import has_script, profile, profiles, titles
from envbuild.model.environment import Framework
from envbuild.runtime.engine.client import connect
from envbuild.runtime.engine.container import GpuNotAttached
from envbuild.runtime.engine.launch import traits_of
from envbuild.runtime.hardware import detect
from envbuild.util.reporter import Reporter

_SCRIPTS = Path(__file__).parent.parent / "scripts"
_DEADLINE = 60 * 60  # the driver may compile PTX for over half an hour


class Measured(NamedTuple):
    target: str
    """The name of the image or the interpreter."""
    result: JobRun | Comparison


def measure(
    image: str | None,
    interpreter: str | None,
    *,
    command: Sequence[str],
    directory: Path,
    framework: str | None,
    seconds: float | None,
    reporter: Reporter,
) -> Measured:
    """Watch the user's `command`, or time the built-in models if `command` is empty.

    In an image, `directory` is mounted as the command's working directory.
    """
    machine = detect()
    if machine.problem:
        reporter.warn(f"nvidia-smi fails: {machine.problem.rstrip('.')}. `envbuild doctor` finds the cause.")
    mounted = directory if command else None
    with _open_target(image, interpreter, gpu=bool(machine.gpus), directory=mounted, reporter=reporter) as opened:
        target, gpu = opened
        if not command:
            timings = compare(target, framework=framework, gpu=gpu, seconds=seconds or 1, reporter=reporter)
            return Measured(target.name, timings)
        limit = seconds or 300
        with reporter.step(f"Watching the job for up to {limit:g} s"):
            return Measured(target.name, watch(target, command, limit))


@contextmanager
def _open_target(
    image: str | None, interpreter: str | None, *, gpu: bool, directory: Path | None, reporter: Reporter
) -> Iterator[tuple[Target, bool]]:
    """Open the image or interpreter, and yield it together with whether it has access to the GPU.

    If `directory` is given, a container runs as the current user with that directory mounted.
    """
    if image is None:
        yield targets.open_interpreter(interpreter or ("python" if shutil.which("python") else "python3")), gpu
        return
    with connect() as engine, ExitStack() as stack:
        owner = traits_of(engine).owner if directory else None
        start = partial(targets.open_image, engine, image, interpreter=interpreter, directory=directory, owner=owner)
        try:
            target = stack.enter_context(start(gpu=gpu))
        except GpuNotAttached as error:
            reporter.warn(error.message)
            target = stack.enter_context(start())
            gpu = False
        yield target, gpu


def compare(target: Target, *, framework: str | None, gpu: bool, seconds: float, reporter: Reporter) -> Comparison:
    """Time the models on the CPU and the GPU. `seconds` is spent on each model, batch size and device."""
    inventory = take_inventory(target)
    backend = _choose(inventory, framework, target.name)
    with reporter.step(f"Timing {backend.name} on the CPU"):
        cpu = _time(target, backend, device=None, seconds=seconds)
        if "libcuda.so.1" in (cpu.error or "") + cpu.log and not cpu.timings and inventory.driver is None:
            reporter.note("This build needs the NVIDIA driver's library even on the CPU, so a temporary stub is used.")
            symbols = read_binaries(target, backend.name, cudnn=None, have_driver=False).driver_symbols
            cpu = _time(target, backend, device=None, seconds=seconds, stub=symbols)
    known = profile(backend.name)
    cpu_only = Comparison(f"{backend.name} {backend.version}", cpu, None, known.timed, known.trains)
    if not (gpu or inventory.gpus) or cpu.error:
        return cpu_only
    with reporter.step(f"Timing {backend.name} on the GPU"):
        # Keep the user's CUDA_VISIBLE_DEVICES even if it hides every GPU, since that may be the problem.
        device = "0" if inventory.visible_devices is None else inventory.visible_devices
        return replace(cpu_only, gpu=_time(target, backend, device=device, seconds=seconds))


def watch(target: Target, command: Sequence[str], seconds: float) -> JobRun:
    """Run `command` until it exits or `seconds` have passed, and return its CPU and GPU usage."""
    outcome = target.run_script(_SCRIPTS / "watch.py", {"command": command, "seconds": seconds}, deadline=seconds + 90)
    if reason := outcome.facts.get("not_started"):
        raise BadInput(f"Cannot start {command[0]}: {reason}. Write the job as you would run it: `-- python train.py`.")
    if outcome.error:
        raise BuildFailed(f"Watching the job failed: {outcome.error}. Check that the job runs on its own.")
    return msgspec.convert(outcome.facts, JobRun)


def _choose(inventory: Inventory, wanted: str | None, where: str) -> Framework:
    """Choose the framework to time.

    A front end such as Keras is timed through its back end, which is then preferred.
    """
    installed = {framework.name: framework for framework in (*inventory.frameworks, *inventory.secondary_frameworks)}
    backends = [known for known in profiles() if has_script(known.name, "timing")]
    through = {name: framework.backend for name, framework in installed.items() if not has_script(name, "timing")}
    if wanted is None:
        choices = [*through.values(), *(known.name for known in backends)]
    elif wanted in installed:
        choices = [through.get(wanted, wanted)]
    else:
        choices = []
    for name in choices:
        if name in installed:
            return installed[name]
    if wanted and installed.keys() - through.keys():
        raise BadInput(f"{where} cannot run {wanted}. It has {', '.join(installed)}; give one of them to --framework.")
    raise BadInput(
        f"{where} has none of {titles(backends)}. Name an image, or your environment's Python with --interpreter "
        "PATH. To watch your own job, which needs none of these frameworks, add `-- python train.py`."
    )


def _time(
    target: Target, backend: Framework, *, device: str | None, seconds: float, stub: Sequence[str] | None = None
) -> DeviceRun:
    outcome = target.run_script(
        _SCRIPTS / "timing.py",
        {"framework": backend.name, "seconds": seconds, "stub": stub},
        env=device_env(backend, device),
        deadline=_DEADLINE,
    )
    return msgspec.convert(outcome.facts | {"error": outcome.error, "log": outcome.log}, DeviceRun)
