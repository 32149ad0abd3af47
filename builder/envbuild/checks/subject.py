"""What the user asked to verify, on the command line or on pytest's."""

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
class Subject:
    """An image, an interpreter or a machine, as the user named it."""

    image: str | None = None
    interpreter: str | None = None
    ssh: str | None = None
    ssh_config: Path | None = None

    def __post_init__(self) -> None:
        if "" in (self.image, self.interpreter, self.ssh):
            raise BadInput("The image, interpreter or host is empty. If it comes from a shell variable, set that.")
        if self.image and self.ssh:
            raise BadInput("Give an image or an ssh host, not both. DOCKER_HOST chooses an engine on another machine.")
        if not self.name:
            raise BadInput(
                "Say what to verify: an image, an environment or a machine.",
                ["envbuild verify IMAGE", "envbuild verify --interpreter python", "envbuild verify --ssh HOST"],
            )

    @property
    def name(self) -> str:
        return self.image or self.ssh or self.interpreter or ""

    def verify(
        self, *, matrix: Matrix, require_gpu: bool = False, card: Gpu | None = None, reporter: Reporter = SILENT
    ) -> Report:
        if not self.image:
            with self.open() as target:
                return verify_target(target, matrix=matrix, require_gpu=require_gpu, card=card, reporter=reporter)
        with connect() as engine:
            return verify_image(
                engine,
                self.image,
                matrix=matrix,
                machine=identify(matrix, detect()),
                require_gpu=require_gpu,
                card=card,
                reporter=reporter,
                interpreter=self.interpreter,
            )

    @contextmanager
    def open(self) -> Iterator[Target]:
        """The subject as a target. An image's container gets this machine's GPU if the engine can attach one."""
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
