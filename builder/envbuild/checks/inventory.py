"""What a target holds, learnt without importing a framework."""

from dataclasses import dataclass, field

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envbuild.checks.target import SCRIPTS, Target
from envbuild.errors import BadInput
from envbuild.frameworks import Profile, importable, profiles, release_of
from envbuild.matrix.code import narrowed
from envbuild.model import lockfile
from envbuild.model.environment import Framework, GpuSupport
from envbuild.model.lock import LOCK_IN_IMAGE, Lock
from envbuild.model.machine import Gpu
from envbuild.model.report import Check

_STUB_ANSWERS = (34, -1)  # from cuInit: CUDA_ERROR_STUB_LIBRARY, and what stubs gave before that code existed
_NO_CARD = (100, 101)  # CUDA_ERROR_NO_DEVICE and CUDA_ERROR_INVALID_DEVICE


@dataclass(frozen=True)
class Driver:
    """The `libcuda` that the loader finds."""

    path: str
    cards: tuple[Gpu, ...] = ()
    status: int | None = None
    error: str | None = None

    @property
    def has_no_gpu(self) -> bool:
        return self.status in _NO_CARD

    @property
    def is_stub(self) -> bool:
        return self.status in _STUB_ANSWERS or "/stubs/" in self.path


@dataclass(frozen=True)
class Inventory:
    """The Python, packages and driver of a target."""

    python: str
    system: str
    """Linux, Windows or Darwin."""
    distributions: dict[str, list[str]]
    modules: list[str]
    backends: dict[str, str | None] = field(default_factory=dict)
    """For each front end, the back end that the user has configured."""
    visible_devices: str | None = None
    driver: Driver | None = None
    lock: Lock | None = None

    @property
    def cards(self) -> tuple[Gpu, ...]:
        return self.driver.cards if self.driver else ()

    @property
    def planned(self) -> GpuSupport | None:
        """The CUDA stack of the lock, if there is a lock and it is for a GPU."""
        return narrowed(self.lock.environment, self.lock.builds).gpu if self.lock else None

    @property
    def why_unread(self) -> str:
        return f"binaries are read on Linux only, and this is {self.system}"

    @property
    def frameworks(self) -> tuple[Framework, ...]:
        """Those of the lock; or else the primary ones that are installed, and failing those the secondary."""
        if self.lock:
            return self.lock.environment.frameworks
        return self._installed(secondary=False) or self._installed(secondary=True)

    @property
    def secondary(self) -> tuple[Framework, ...]:
        """Where there is no lock, those that are installed beside `frameworks`."""
        return self._installed(secondary=True) if not self.lock and self._installed(secondary=False) else ()

    def _installed(self, *, secondary: bool) -> tuple[Framework, ...]:
        found = [known for module, known in importable().items() if {module, *known.binaries} <= set(self.modules)]
        found.sort(key=lambda known: known.is_front_end)
        return tuple(self._framework(known) for known in found if known.is_secondary == secondary)

    def _framework(self, known: Profile) -> Framework:
        # A build with a longer name, such as a GPU one, is installed over the plain one.
        names = [*reversed(known.distributions), *known.other_builds]
        versions = [version for name in names for version in self.distributions.get(name, ())]
        version = versions[0].partition("+")[0] if versions else "unknown"
        backend = known.backend_of(release_of(version), self.backends.get(known.name)) if known.backend_of else None
        return Framework(known.name, version, backend)


def take_inventory(target: Target, *, with_lock: bool = False) -> Inventory:
    """Ask a target what it holds. `with_lock` is for an image's own Python: a lock says nothing of any other."""
    arguments = {
        "modules": [name for module, known in importable().items() for name in (module, *known.binaries)],
        "front_ends": {known.name: known.backend_variable for known in profiles() if known.is_front_end},
        "lock_path": LOCK_IN_IMAGE if with_lock else None,
        "lock_limit": lockfile.MAX_BYTES,
    }
    outcome = target.run_script(SCRIPTS / "inventory.py", arguments, deadline=120)
    facts = dict(outcome.facts)
    if "python" not in facts:
        raise BadInput(
            f"The Python of {target.name} cannot run a script that uses only its standard library: {outcome.error}. "
            "Repair it, or name another with --interpreter PATH."
        )
    if "lock" in facts:
        facts["lock"] = lockfile.loads(facts["lock"].encode(), f"{LOCK_IN_IMAGE} in {target.name}")
    return msgspec.convert(facts, Inventory)


def check_versions(inventory: Inventory) -> Check:
    """That Python and every Python package are those of the lock."""
    lock = inventory.lock
    if not lock:
        return Check("versions", "skipped", "there is no envbuild lock to compare with")
    locked = {
        canonicalize_name(file.name): file.version
        for layer in ("cuda", "cudnn", "framework", "packages")  # a later layer's version replaces an earlier one's
        for file in lock.layers.get(layer, ())
        if (file.from_python_index or layer == "packages") and not file.take
    }
    wrong = []
    if not inventory.python.startswith(f"{lock.environment.python}."):
        wrong.append(f"Python is {inventory.python}, not {lock.environment.python}")
    for name, version in locked.items():
        installed = inventory.distributions.get(name, [])
        if others := [found for found in installed if not same_version(found, version)]:
            wrong.append(f"{name} is {others[0]}, not {version}")
        elif not installed:
            wrong.append(f"{name} {version} is not installed")
    if wrong:
        return Check("versions", "failed", f"it differs from its lock: {'; '.join(wrong)}")
    return Check("versions", "passed", f"Python {inventory.python} and {len(locked)} packages are as locked")


def check_driver_stub(inventory: Inventory, *, in_image: bool) -> Check:
    """That nothing would shadow the real driver.

    `in_image` means a container that was given no GPU, where any driver library must have come with the image.
    """
    if inventory.system != "Linux":
        return Check("driver-stub", "skipped", inventory.why_unread)
    driver = inventory.driver
    if driver and (driver.is_stub or (in_image and "/compat/" not in driver.path)):
        return Check(
            "driver-stub",
            "failed",
            f"{driver.path} is a stub or a stray copy of the driver, and would shadow the real one ({driver.error}). "
            "Remove it, or take its directory off the loader's path",
        )
    if driver and in_image:
        warning = f"{driver.path} replaces the host's driver library, which works only on data-centre cards."
        return Check("driver-stub", "passed", f"{driver.path} is NVIDIA's forward-compatible driver", warning)
    return Check("driver-stub", "passed", "no stub of libcuda.so.1 is on the loader's path")


def same_version(installed: str, locked: str) -> bool:
    try:
        found, wanted = Version(installed), Version(locked)
    except InvalidVersion:
        return installed == locked
    # Some wheels have a build tag, such as +cu117, in only one of their name and their metadata.
    return found == wanted if found.local and wanted.local else Version(found.public) == Version(wanted.public)
