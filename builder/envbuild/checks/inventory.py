"""Collects the Python version, packages, frameworks and NVIDIA driver of a target, without importing a framework."""

from dataclasses import dataclass, field

import msgspec

from envbuild.checks.target import SCRIPTS, Target
from envbuild.errors import BadInput
from envbuild.frameworks import Profile, importable, profiles, release_of
from envbuild.matrix.code import narrowed
from envbuild.model import lockfile
from envbuild.model.environment import Framework, GpuSupport
from envbuild.model.lock import LOCK_IN_IMAGE, Lock
from envbuild.model.machine import Gpu

_STUB_ERRORS = (34, -1)  # from cuInit: CUDA_ERROR_STUB_LIBRARY, and what older stubs return
_NO_GPU_ERRORS = (100, 101)  # CUDA_ERROR_NO_DEVICE and CUDA_ERROR_INVALID_DEVICE


@dataclass(frozen=True)
class DriverLibrary:
    """The NVIDIA driver library, libcuda, that the dynamic loader finds in the target."""

    path: str
    gpus: tuple[Gpu, ...] = ()
    status: int | None = None
    """The error code that `cuInit` returned, if it failed."""
    error: str | None = None

    @property
    def has_no_gpu(self) -> bool:
        return self.status in _NO_GPU_ERRORS

    @property
    def is_stub(self) -> bool:
        return self.status in _STUB_ERRORS or "/stubs/" in self.path


@dataclass(frozen=True)
class Inventory:
    """The Python version, installed packages and NVIDIA driver of the environment under test."""

    python: str
    system: str
    """The name of the operating system: Linux, Windows or Darwin."""
    distributions: dict[str, list[str]]
    """The installed versions of each package, keyed by normalized name."""
    modules: list[str]
    """The modules of known frameworks that are installed."""
    backends: dict[str, str | None] = field(default_factory=dict)
    """The back end that the user has configured for each front end, such as Keras."""
    visible_devices: str | None = None
    driver: DriverLibrary | None = None
    lock: Lock | None = None

    @property
    def gpus(self) -> tuple[Gpu, ...]:
        return self.driver.gpus if self.driver else ()

    @property
    def locked_gpu_support(self) -> GpuSupport | None:
        """The lock's CUDA versions and supported GPUs. None if there is no lock or the lock is for the CPU."""
        return narrowed(self.lock.environment, self.lock.builds).gpu if self.lock else None

    @property
    def linux_only_reason(self) -> str:
        return f"envbuild can inspect binaries only on Linux, not on {self.system}"

    @property
    def frameworks(self) -> tuple[Framework, ...]:
        """The frameworks to verify: the lock's, else the installed primary ones, else the installed secondary ones."""
        if self.lock:
            return self.lock.environment.frameworks
        return self._installed(secondary=False) or self._installed(secondary=True)

    @property
    def secondary_frameworks(self) -> tuple[Framework, ...]:
        """The secondary frameworks that are installed next to a primary framework. Empty if there is a lock."""
        return self._installed(secondary=True) if not self.lock and self._installed(secondary=False) else ()

    def _installed(self, *, secondary: bool) -> tuple[Framework, ...]:
        found = [traits for module, traits in importable().items() if {module, *traits.binaries} <= set(self.modules)]
        found.sort(key=lambda traits: traits.is_front_end)
        return tuple(self._framework(traits) for traits in found if traits.is_secondary == secondary)

    def _framework(self, traits: Profile) -> Framework:
        # A build with a longer name, such as a GPU one, is installed over the plain one.
        names = [*reversed(traits.distributions), *traits.other_builds]
        versions = [version for name in names for version in self.distributions.get(name, ())]
        version = versions[0].partition("+")[0] if versions else "unknown"
        backend = traits.backend_of(release_of(version), self.backends.get(traits.name)) if traits.backend_of else None
        return Framework(traits.name, version, backend)


def take_inventory(target: Target, *, with_lock: bool = False) -> Inventory:
    """Collect the inventory of a target. If `with_lock` is true, also read the lock that is stored in the image.

    The lock describes only the image's default Python, so `with_lock` must be false for any other interpreter.
    """
    arguments = {
        "modules": [name for module, traits in importable().items() for name in (module, *traits.binaries)],
        "front_ends": {traits.name: traits.backend_variable for traits in profiles() if traits.is_front_end},
        "lock_path": LOCK_IN_IMAGE if with_lock else None,
        "lock_limit": lockfile.MAX_BYTES,
    }
    result = target.run_script(SCRIPTS / "inventory.py", arguments, deadline=120)
    facts = dict(result.facts)
    if "python" not in facts:
        raise BadInput(
            f"The Python of {target.name} cannot run a script that uses only its standard library: {result.error}. "
            "Repair that Python, or choose another with --interpreter PATH."
        )
    if "lock" in facts:
        facts["lock"] = lockfile.loads(facts["lock"].encode(), f"{LOCK_IN_IMAGE} in {target.name}")
    return msgspec.convert(facts, Inventory)
