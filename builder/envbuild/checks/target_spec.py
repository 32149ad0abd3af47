"""The `TargetSpec` type, which names the environment that `envbuild verify` or the pytest plugin checks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from envbuild.checks.image import verify_image
from envbuild.checks.suite import verify_target
from envbuild.checks.target import Target, open_image, open_interpreter, open_ssh
from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.matrix.gpus import identify
from envbuild.model.machine import Gpu
from envbuild.model.report import Report
from envbuild.runtime.engine.client import connect
from envbuild.runtime.engine.container import GpuNotAttached
from envbuild.runtime.hardware import detect
from envbuild.util.reporter import SILENT, Reporter


@dataclass(frozen=True)
class TargetSpec:
    """The environment to verify, as the user named it: an image, a Python interpreter or an ssh host."""

    image: str | None = None
    interpreter: str | None = None
    ssh: str | None = None
    ssh_config: Path | None = None

    def __post_init__(self) -> None:
        if "" in (self.image, self.interpreter, self.ssh):
            raise BadInput(
                "The image, interpreter or host is empty. If it comes from a shell variable, set the variable."
            )
        if self.image and self.ssh:
            raise BadInput("Pass an image or an ssh host, not both. To verify a remote image, set DOCKER_HOST.")
        if not self.name:
            raise BadInput(
                "Nothing to verify. Name an image, a Python interpreter or an ssh host.",
                ["envbuild verify IMAGE", "envbuild verify --interpreter python", "envbuild verify --ssh HOST"],
            )

    @property
    def name(self) -> str:
        return self.image or self.ssh or self.interpreter or ""

    def verify(
        self,
        *,
        matrix: Matrix,
        directory: Path,
        require_gpu: bool = False,
        requested_gpu: Gpu | None = None,
        reporter: Reporter = SILENT,
    ) -> Report:
        """Run all checks on the environment and return the report. The parameters are those of `verify_image`."""
        if not self.image:
            with self.open() as target:
                return verify_target(
                    target, matrix=matrix, require_gpu=require_gpu, requested_gpu=requested_gpu, reporter=reporter
                )
        with connect() as engine:
            return verify_image(
                engine,
                self.image,
                matrix=matrix,
                machine=identify(matrix, detect()),
                directory=directory,
                require_gpu=require_gpu,
                requested_gpu=requested_gpu,
                reporter=reporter,
                interpreter=self.interpreter,
            )

    @contextmanager
    def open(self) -> Iterator[Target]:
        """Open the environment as a target. An image's container gets this machine's GPUs if the engine allows it."""
        if self.ssh:
            yield open_ssh(self.ssh, self.interpreter, config=self.ssh_config)
            return
        if not self.image:
            yield open_interpreter(self.name)
            return
        with connect() as engine, ExitStack() as stack:
            try:
                opening = open_image(engine, self.image, gpu=bool(detect().gpus), interpreter=self.interpreter)
                target = stack.enter_context(opening)
            except GpuNotAttached:
                target = stack.enter_context(open_image(engine, self.image, interpreter=self.interpreter))
            yield target
