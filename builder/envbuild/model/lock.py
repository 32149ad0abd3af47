"""Every file of an image, by name and hash. `lockfile` reads and writes it."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, get_args

from envbuild import __version__
from envbuild.model.environment import Environment
from envbuild.model.lock_spec import Content

LOCK_FILE = "envbuild.lock"
LOCK_IN_IMAGE = "/etc/envbuild/envbuild.lock"

ARCHITECTURE = r"\d\d?\.\d[af]?(\+PTX)?"
"""A regular expression for a GPU architecture as PyTorch writes it, such as `8.6`, `9.0a` or `8.6+PTX`."""

UNNAMED = "unnamed"
"""The name of a source until it has been built to learn its own."""

LayerName = Literal[
    "installers", "builders", "toolchain", "base", "cuda", "cudnn", "python", "framework", "devel", "apt", "packages"
]
"""From the bottom. The first three stay out of the image.

`builders` builds the user's plain source packages, and `toolchain` those that have a `Build`.
"""

LAYERS: tuple[LayerName, ...] = get_args(LayerName)
BUILD_LAYERS: tuple[LayerName, ...] = ("installers", "builders", "toolchain")
"""The layers that stay out of the image."""


@dataclass(frozen=True)
class LockedFile:
    name: str
    version: str
    source: str
    """debian, debian-security, conda-forge, pypi, pytorch/BUILD, nvidia-cuda or nvidia-ml; or, with `url`, one of the
    user's own: index, url or git."""
    path: str
    """Below the source's root; for a Python index, the bare file name."""
    size: int
    sha256: str
    take: tuple[Content, ...] = ()
    """For a CUDA part, what is unpacked from it. Other packages are installed whole."""
    url: str | None = None
    """The address that the user gave. Never that of a mirror, and never with a login."""
    subdirectory: str | None = None
    """Where the project is inside a repository or a source archive."""
    revision: str | None = None
    """The branch, tag or commit of a git repository that was asked for."""
    snapshot: str | None = None
    """For a Debian package that joined the lock later, the moment that stands in for the lock's own."""

    @property
    def is_wheel(self) -> bool:
        return self.path.endswith(".whl")

    @property
    def filename(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def content_id(self) -> str:
        """The commit of a git export, and the sha256 of any other file."""
        return self.path.removesuffix(".tar") if self.source == "git" else self.sha256

    @property
    def from_python_index(self) -> bool:
        return self.source.partition("/")[0] in ("pypi", "pytorch", "index")


Code = Mapping[str, LockedFile]
"""The source of each of the project's own packages, as a tar file in the store. No lock holds it."""


@dataclass(frozen=True)
class BaseImage:
    name: str
    """As the user gave it."""
    digest: str
    """`repository@sha256:...`, or the image's id if it is in no registry."""
    paths: dict[str, str]
    """Its PATH and LD_LIBRARY_PATH, which ours extend."""


@dataclass(frozen=True)
class Repair:
    """A change without which a package did not work in the image."""

    package: str
    kind: Literal["debian", "package", "bound", "date"]
    value: str
    """By kind: `libgl1`; `tf-keras` or `dask[array]`; `numpy<2`; `numpy 2023-01-01`, for no later release of it."""

    def __str__(self) -> str:
        changes = {
            "debian": f"Debian's {self.value}",
            "package": self.value,
            "bound": self.value,
            "date": self.value.replace(" ", " as of "),
        }
        return f"{changes[self.kind]}, for {self.package}"


@dataclass(frozen=True)
class Replacement:
    """A required package that is not installed, because another member of its family has the same files."""

    name: str
    version: str
    by: str


@dataclass(frozen=True)
class SourceBuild:
    """How one package is built from source, into a layer of its own."""

    name: str
    tools: tuple[str, ...]
    """The file names of the wheels in `toolchain` that it is built with."""
    variables: dict[str, str] = field(default_factory=dict)
    compiler: dict[str, str] = field(default_factory=dict)
    """The variables that select Debian's compiler."""
    architectures: tuple[str, ...] = ()
    """What its CUDA code is compiled for, if it has any."""
    directory: str | None = None
    """For one of the project's own packages, where it is. Any other's source is in `packages`."""


@dataclass(frozen=True)
class Original:
    """The stored form of a lock that was read from an older format. See `lock_migration`."""

    lock: "Lock"
    """The lock as it was read."""
    text: str
    inputs_hash: str | None
    """A hash of the project's inputs, if the older format recorded it in place of the inputs themselves."""


@dataclass(frozen=True)
class Lock:
    environment: Environment
    spec_digest: str
    """The sha256 of the recipe that this was locked from."""
    snapshots: dict[str, str]
    """For each Debian source, a moment at which the snapshot archive held its files."""
    layers: dict[LayerName, tuple[LockedFile, ...]]
    base: BaseImage | None = None
    repairs: tuple[Repair, ...] = ()
    """Their files are in the layers. They are no part of the recipe, so the lock stays current."""
    inputs: tuple[str, ...] = ()
    """The fingerprint of what a project or a list of images asked for. The lock is current while that is the same."""
    required: tuple[str, ...] = ()
    """The packages that the user named, which must work. None in a lock of the first release."""
    optional: tuple[str, ...] = ()
    """Those that a dependency file only lists."""
    as_of: date | None = None
    """The date that the user asked for. Its Python packages are kept while that is the same."""
    builds: tuple[SourceBuild, ...] = ()
    architectures: tuple[str, ...] = ()
    """What the planned cards needed of CUDA sources. Empty if there are none."""
    replacements: tuple[Replacement, ...] = ()
    written_by: str = field(default=__version__, compare=False)
    """The version of envbuild that made the lock. It is for information only."""
    original: Original | None = field(default=None, compare=False, repr=False)

    @property
    def unchanged_original(self) -> Original | None:
        """The stored form of a lock from an older format, unless anything that affects the image has changed since."""
        if self.original and replace(self, inputs=()) == self.original.lock:
            return self.original
        return None

    @property
    def local_packages(self) -> list[SourceBuild]:
        """The project's own packages."""
        return [build for build in self.builds if build.directory]

    @property
    def files(self) -> list[LockedFile]:
        return [file for layer in self.layers.values() for file in layer]

    @property
    def url_contents(self) -> frozenset[str]:
        """The `content_id` of each package that was given by URL."""
        return frozenset(file.content_id for file in self.layers.get("packages", ()) if file.source in ("git", "url"))

    def packages_for(self, requirements: Iterable[str]) -> set[str]:
        """The normalised names of its Python packages that answer some requirements, names or addresses."""
        files = [file for layer in ("cuda", "cudnn", "framework", "packages") for file in self.layers.get(layer, ())]
        texts = list(requirements)
        found = {_normalised(file.name) for file in files if any(_answers(file, text) for text in texts)}
        found |= {replaced.by for replaced in self.replacements if replaced.name in map(name_in, texts)}
        return found | {build.name for build in self.local_packages if build.name in texts}


def covers(compiled: Collection[str], wanted: Iterable[str]) -> bool:
    """Whether what was compiled for some architectures, or was not compiled at all, will do for others."""
    return not compiled or set(wanted) <= set(compiled)


def name_in(requirement: str) -> str | None:
    """The normalised name in a requirement. None for a bare address."""
    match = re.match(r"\s*([\w.-]+)\s*($|[\[(<>=!~;@])", requirement)
    return _normalised(match[1]) if match else None


def _normalised(name: str) -> str:
    from packaging.utils import canonicalize_name  # slow to load, and `resolve` has no use for it

    return canonicalize_name(name)


def _answers(file: LockedFile, requirement: str) -> bool:
    if name := name_in(requirement):
        return not file.take and name == _normalised(file.name)
    is_its_address = file.url and re.search(re.escape(file.url) + r"($|[@#\s])", requirement)
    return bool(is_its_address) and (file.subdirectory or "") in requirement
