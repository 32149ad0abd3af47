"""A fake target that returns what the check scripts would, so that tests need no GPU."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest import mock

from envbuild.checks import image, suite, verify_image
from envbuild.checks.target import ScriptResult
from envbuild.matrix import load
from envbuild.model import lockfile
from envbuild.model.environment import Environment, Framework, GpuSupport
from envbuild.model.lock import Lock, LockedFile
from envbuild.model.machine import Gpu
from envbuild.runtime.engine.container import GpuNotAttached

MATRIX = load()
LOSSES = [1.25 * 0.95**step for step in range(20)]
A10, T4, B200 = Gpu("NVIDIA A10", "8.6"), Gpu("Tesla T4", "7.5"), Gpu("NVIDIA B200", "10.0")
CODE = ["sm_70", "sm_80"]
GPU = GpuSupport("11.7", "8.5", "450.80.02", "11.0", ("7.0", "7.5", "8.0", "8.6", "8.9"))


@dataclass
class Double:
    """An environment with PyTorch."""

    cards: tuple = ()
    system: str = "Linux"
    cuda_build: bool = True
    libraries_installed: bool = True
    nvrtc_knows: str = "8.6"
    inventory: dict = field(default_factory=dict)
    on_gpu: dict = field(default_factory=dict)
    gpu_error: str | None = None
    devices: list = field(default_factory=list)
    free: dict = field(default_factory=dict)
    """By device, the GiB that are free each time it is asked, of 24. None is a card that others hold."""
    compiler: object = None
    """A function of `gpu` and `capability` that gives the compiler's facts, or an error, where it is not sound."""
    env: dict = field(default_factory=dict)
    given: list = field(default_factory=list)
    """The variables of each training on a GPU."""
    name = python = "double"

    def run_script(self, script, arguments, env=None, deadline=None):
        if script.stem == "memory":
            return self._memory(env["CUDA_VISIBLE_DEVICES"])
        if script.stem == "model_compiler":
            return self._model_compiler(arguments["gpu"], arguments["capability"])
        if script.stem == "train":
            if arguments["gpu"]:
                self.given.append(self.env | env)
            return self._train(arguments["gpu"], env["CUDA_VISIBLE_DEVICES"])
        return ScriptResult(getattr(self, f"_{script.stem}")(arguments), None, "")

    def _inventory(self, arguments):
        facts = {"python": "3.10.4", "system": self.system, "distributions": {"torch": ["2.0.1"]}, "modules": ["torch"]}
        if self.cards:
            facts["driver"] = {"path": "/usr/lib/libcuda.so.1", "gpus": [vars(card) for card in self.cards]}
        return facts | {"visible_devices": self.env.get("CUDA_VISIBLE_DEVICES")} | self.inventory

    def _memory(self, device):
        free = self.free[device].pop(0) if device in self.free else 24
        return ScriptResult(
            {"status": 46} if free is None else {"free": int(free * 2**30), "total": 24 * 2**30}, None, ""
        )

    def _model_compiler(self, gpu, capability):
        message = self.compiler and self.compiler(gpu, capability)
        if isinstance(message, str):
            return ScriptResult({}, message, "")
        sound = {"losses": LOSSES, "expected": LOSSES, "compiler": "g++", "kernel": capability and "Triton 2.0.0"}
        return ScriptResult(message or sound, None, "")

    def _requirements(self, arguments):
        return {}

    def _imports(self, arguments):
        return {"imports": {name: {"modules": [name]} for name in arguments["packages"]}}

    def _linking(self, arguments):
        return {name: [] for name in arguments["packages"]}

    def _binaries(self, arguments):
        found = {"path": "/lib/x", "cuda": "11.7", "version": "8.5.0", "code": CODE}
        state = found if self.libraries_installed else {"problem": "No such file or directory"}
        libraries = [{"name": f"lib{name}.so", "needed_by": "torch", **state} for name in ("cudnn", "nvrtc")]
        return {"code": CODE, "libraries": libraries} if self.cuda_build else {}

    def _cuda_compilers(self, arguments):
        known = next(c for c in arguments["capabilities"] if float(c) <= float(self.nvrtc_knows))
        return {"nvrtc": {"path": "/lib/x", "capability": known}}

    def _train(self, gpu, device):
        self.devices.append(device)
        facts = {"version": "2.0.1", "cuda_build": self.cuda_build, "built_cudnn": "8.5.0"}
        if gpu and self.gpu_error:
            return ScriptResult({"torch": facts}, self.gpu_error, "the whole log")
        facts |= {"device": "cuda:0" if gpu else "cpu", "losses": LOSSES, "seconds": [4.5] + [0.5] * 19}
        return ScriptResult({"torch": facts | (self.on_gpu if gpu else {})}, None, "")


def verify_target(target, matrix=MATRIX, **options):
    return suite.verify_target(target, matrix=matrix, **options)


def checks(report):
    return {check.name: check for check in report.checks}


def image_lock(gpu=GPU, *, compiler=True, **fields):
    environment = Environment("torch", (Framework("torch", "2.0.1"),), "3.10", gpu)
    files = (LockedFile("torch", "2.0.1", "pypi", "x.whl", 1, "0" * 64),)
    layers = dict.fromkeys(("installers", "base", "python", "framework"), files)
    if compiler:
        layers["base"] = (LockedFile("g++", "12", "pypi", "g++.deb", 1, "0" * 64),)
    return Lock(environment, "0" * 64, {}, layers, **fields)


def verify_double(double, machine, lock, *, refusal=None, **options):
    """Verify a double of one of our images. Gives the report, and the options with which each container was opened."""
    opened = []

    @contextmanager
    def open_image(engine, name, *, gpu=False, interpreter=None, kept=None):
        opened.append({"gpu": gpu, "kept": kept})
        if gpu and refusal:
            raise GpuNotAttached(refusal)
        yield replace(double, cards=machine.gpus if gpu else (), inventory={"lock": lockfile.dumps(lock)})

    of_engine = dict.fromkeys(("image_variables", "inspect", "create_home_volume"), lambda *_: {})
    with mock.patch.multiple(image, open_image=open_image, **of_engine):
        return verify_image(None, "image", matrix=MATRIX, machine=machine, directory=Path(), **options), opened
