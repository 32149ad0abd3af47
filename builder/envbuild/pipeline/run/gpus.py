"""Choosing the GPUs for a job. Stopping with an error is better than letting a long job silently use the CPU."""

import os
from collections.abc import Callable
from dataclasses import replace

from envbuild.errors import BuildFailed
from envbuild.frameworks import profile, release_of
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.versions import reaches
from envbuild.model.environment import Environment
from envbuild.model.machine import GPU_SELECTION, ORDER, VISIBLE, Gpu, Machine, hides_every_gpu
from envbuild.pipeline.run.driver import DriverView
from envbuild.runtime import hardware
from envbuild.runtime.engine.gpu import GpuNotAttached
from envbuild.runtime.engine.launch import Launch
from envbuild.services import Services

_ON_THE_CPU = "`--gpus none` runs on the CPU."


def with_gpus(
    job: Launch,
    environment: Environment,
    services: Services,
    *,
    query_driver: Callable[[Launch], DriverView],
    remote: bool,
) -> Launch:
    """Return the job with the GPUs that the image can use. `job.gpus` is the value of `--gpus`, if it was given."""
    asked, original = job.gpus, job
    if asked == "none" or not (asked or environment.gpu):
        return _without_driver(job, environment, services)

    def on_the_cpu(why: str) -> Launch:
        services.reporter.warn(
            f"Running with no GPU: {why}. Give `--gpus none` to run on the CPU without this warning."
        )
        return _without_driver(original, environment, services)

    machine = Machine() if remote else services.machine
    expects_gpu = bool(asked) or hardware.has_gpu(machine)
    if not (expects_gpu or remote or hardware.nvidia_devices()):
        return on_the_cpu(_why_no_gpu(machine))

    job = replace(job, gpus=asked or "all")
    # Schedulers and colleagues share a machine's GPUs through these. With --gpus 0,2, the engine does the selecting.
    inherited = [name for name in (GPU_SELECTION if job.gpus == "all" else (ORDER,)) if name in os.environ]
    job = replace(job, variables=(*inherited, *job.variables))
    if not asked and _hides_every_gpu(job):
        return on_the_cpu(f"{VISIBLE} hides every GPU")
    try:
        view = query_driver(job)
    except GpuNotAttached as error:
        if not expects_gpu:
            return on_the_cpu("the engine cannot provide one (`envbuild doctor` finds the cause)")
        cause = f"nvidia-smi fails ({machine.problem}). " if machine.problem else ""
        raise BuildFailed(f"{cause}{error.message} {_ON_THE_CPU}") from error
    return _narrowed(job, view, environment, machine, services) if environment.gpu else job


def _without_driver(job: Launch, environment: Environment, services: Services) -> Launch:
    for framework in environment.frameworks if environment.gpu else ():
        known = profile(framework.name)
        if known.links_driver(release_of(framework.version)):
            services.reporter.warn(
                f"The GPU build of {known.title} {framework.version} needs the driver, so importing it will fail on "
                "libcuda.so.1. To fix that, ask for the CPU build: leave out --gpu and --card, or set `gpu: false`."
            )
    return replace(job, gpus=None)


def _why_no_gpu(machine: Machine) -> str:
    return f"nvidia-smi fails ({machine.problem})" if machine.problem else "this machine has no NVIDIA GPU"


def _hides_every_gpu(job: Launch) -> bool:
    given = [text.partition("=") for text in job.variables if text.partition("=")[0] == VISIBLE]
    if not given:
        return False
    _, has_value, value = given[-1]
    return hides_every_gpu(value if has_value else os.environ.get(VISIBLE))


def _narrowed(job: Launch, view: DriverView, environment: Environment, machine: Machine, services: Services) -> Launch:
    """Hide the GPUs that the image cannot use, since CUDA would list a newer GPU first. GPUs named by --gpus stay."""
    if not view.gpus:
        setting = f" {VISIBLE} is {view.visible!r}." if view.visible is not None else ""
        raise BuildFailed(
            "The job would run on the CPU, because the driver reports no GPU in its container: "
            f"{view.error or 'none is listed'}.{setting} `envbuild doctor` finds the cause. {_ON_THE_CPU}"
        )
    problems = [_problem(gpu, view, environment, machine, services.matrix) for gpu in view.gpus]
    messages = list(dict.fromkeys(filter(None, problems)))
    if not messages:
        return job
    if all(problems) and (job.gpus == "all" or _driver_is_too_old(view, environment)):
        raise BuildFailed(f"{' '.join(messages)} Plan for this machine with `--card` and `--driver`. {_ON_THE_CPU}")
    if job.gpus != "all":
        services.reporter.warn(f"{' '.join(messages)} The job still gets that GPU, because --gpus names it.")
        return job
    # CUDA numbers only the GPUs that are already visible.
    names = view.visible.split(",") if view.visible else [str(ordinal) for ordinal in range(len(view.gpus))]
    kept = ",".join(name.strip() for name, problem in zip(names, problems, strict=False) if not problem)
    services.reporter.warn(f"{' '.join(messages)} The job gets only the other GPUs: {VISIBLE}={kept}.")
    return replace(job, variables=(*job.variables, f"{VISIBLE}={kept}"))


def _driver_is_too_old(view: DriverView, environment: Environment) -> bool:
    return bool(view.cuda and environment.gpu and not reaches(view.cuda, environment.gpu.driver_cuda))


def _problem(gpu: Gpu, view: DriverView, environment: Environment, machine: Machine, matrix: Matrix) -> str | None:
    """Return why the environment cannot use a GPU, if it cannot, judging by the driver library in the container."""
    support = environment.gpu
    if not support or not view.cuda:
        return incompatibility(environment, replace(machine, gpus=(gpu,)), matrix)
    if problem := incompatibility(environment, Machine((gpu,)), matrix):
        return problem
    needed = support.cuda if gpu.capability in support.jit else support.driver_cuda
    if reaches(view.cuda, needed):
        return None
    driver = f"driver {machine.driver}" if machine.driver else "this machine's driver"
    return f"{environment.name} needs a driver for CUDA {needed} on the {gpu.name}; {driver} supports CUDA {view.cuda}."
