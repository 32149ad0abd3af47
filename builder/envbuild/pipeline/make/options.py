"""How an image is to be made, beside what it is to hold."""

from dataclasses import dataclass

from envbuild.errors import BadInput, NetworkError
from envbuild.image.registry.address import RegistryAddress
from envbuild.pipeline import Goal


@dataclass(frozen=True, kw_only=True)
class MakeOptions:
    tag: str | None = None
    rebuild: bool = False
    repair: bool = False
    """Whether a project's lock may be changed if a package fails. One that has just been chosen always may."""
    verify: bool = True
    reverify: bool = True
    """Whether an image that has passed on this machine is checked again."""
    require_gpu: bool = False
    gpus: str | None = None
    """The cards that verification may use, as `run --gpus` takes them."""
    live_code: bool = False
    """Whether the image is only for `run`, which imports the local packages' Python files from the checkout."""
    trust_code: bool = False
    """Whether the project's own packages may be built on this machine, where there is no container."""
    registry: RegistryAddress | None = None
    pull_only: bool = False
    exact: bool = False
    """Whether only the planned releases will do, and no published image of others that the request allows."""
    push: bool = False
    hold: bool = False
    """Whether a pushed image stays a candidate, for `ci promote`."""

    def check(self, *, offline: bool) -> None:
        """Refuse options that contradict each other."""
        if self.require_gpu and not self.verify:
            raise BadInput("--require-gpu is a check, and --no-verify skips the checks. Leave one of them out.")
        if self.push and not self.verify:
            raise BadInput("Only a verified image is pushed. Leave out --no-verify or --push.")
        if self.repair and not self.verify:
            raise BadInput("--repair acts on what the checks find. Leave out --no-verify or --repair.")
        if self.repair and offline:
            raise BadInput("--repair locks again, which needs the network. Leave out --offline or --repair.")
        if self.push and offline:
            raise BadInput("--push needs the network. Leave out --offline, or use `envbuild push` afterwards.")
        if self.hold and not self.push:
            raise BadInput("--hold keeps a pushed image as a candidate. Add --push.")

    def check_for(self, goal: Goal, *, offline: bool) -> None:
        """Refuse now what could only fail after the build."""
        if self.require_gpu and not goal.environment.gpu:
            raise BadInput("--require-gpu cannot be met by a CPU image. Add --gpu to the request.")
        if self.pull_only and goal.application and not goal.lock:
            raise BadInput("An image that carries a project is found by its lock. Pull in the project, or give --lock.")
        self.check(offline=offline)
        if self.push and goal.unreachable:
            raise NetworkError(
                f"{goal.unreachable[0]}\nNothing is pushed, since the image could hold an outdated commit or file. "
                "Try again, or pin the package to a commit or a sha256."
            )
        goal.check_buildable()
