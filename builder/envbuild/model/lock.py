"""The lock: every file that goes into an image, with its hash. The `lockfile` module reads and writes locks."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, get_args

from envbuild import __version__
from envbuild.model.environment import Environment
from envbuild.model.lock_spec import Content
from envbuild.model.names import name_in, normalised

LOCK_FILE = "envbuild.lock"
LOCK_IN_IMAGE = "/etc/envbuild/envbuild.lock"

ARCHITECTURE = r"\d\d?\.\d[af]?(\+PTX)?"
"""A regular expression for a GPU architecture as PyTorch writes it, such as `8.6`, `9.0a` or `8.6+PTX`."""

UNNAMED = "unnamed"
"""The placeholder name of a source package whose real name is not known until the package is built."""

LayerName = Literal[
    "installers", "builders", "toolchain", "base", "cuda", "cudnn", "python", "framework", "devel", "apt", "packages"
]
"""The names of the groups of files in a lock. `image/render/layers.py` decides which image layers they become.

`builders` holds the tools for building ordinary source packages, and `toolchain` holds the tools for the packages that
have a `SourceBuild`.
"""

LAYERS: tuple[LayerName, ...] = get_args(LayerName)
BUILD_LAYERS: tuple[LayerName, ...] = ("installers", "builders", "toolchain")
"""The layers that are used during the build and are not part of the finished image."""


@dataclass(frozen=True)
class LockedFile:
    """One file to download, such as a wheel, a conda package or a Debian package."""

    name: str
    version: str
    source: str
    """The name of the package source.

    It is debian, debian-security, conda-forge, pypi, pytorch/BUILD, nvidia-cuda or nvidia-ml. For a file that has a
    `url`, it is index, url or git.
    """
    path: str
    """The path below the root of the package source. For a Python index, it is only the file name."""
    size: int
    sha256: str
    take: tuple[Content, ...] = ()
    """For a `CudaPart`, the kinds of files to unpack. Empty for other packages, which are installed whole."""
    url: str | None = None
    """The URL that the user gave, without credentials. The URL of a mirror is never recorded."""
    subdirectory: str | None = None
    """The directory of the Python project inside a repository or a source archive."""
    revision: str | None = None
    """The git branch, tag or commit that the user asked for."""
    snapshot: str | None = None
    """For a Debian package that was added to the lock later, the snapshot time to use instead of the lock's."""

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
"""The source of each local package, as a tar file in the cache. Locks do not record local source code."""


@dataclass(frozen=True)
class BaseImage:
    name: str
    """The image's name as the user gave it."""
    digest: str
    """`repository@sha256:...`, or the image's id if it is in no registry."""
    paths: dict[str, str]
    """The image's PATH and LD_LIBRARY_PATH, to which envbuild adds its own directories."""


@dataclass(frozen=True)
class Repair:
    """A change that envbuild made to the lock because a package did not work in the image."""

    package: str
    kind: Literal["debian", "package", "bound", "date"]
    value: str
    """The change. Its form depends on `kind`.

    Examples are `libgl1` (debian), `tf-keras` or `dask[array]` (package), `numpy<2` (bound), and `numpy 2023-01-01`
    (date), which excludes later releases of numpy.
    """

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
    """A dependency that is not installed, because another package that installs the same files takes its place."""

    name: str
    version: str
    by: str


@dataclass(frozen=True)
class SourceBuild:
    """How one package is built from source, into a layer of its own."""

    name: str
    tools: tuple[str, ...]
    """The file names of the wheels in the `toolchain` layer that the package is built with."""
    variables: dict[str, str] = field(default_factory=dict)
    compiler: dict[str, str] = field(default_factory=dict)
    """The environment variables that select Debian's compiler."""
    architectures: tuple[str, ...] = ()
    """The GPU architectures that the package's CUDA code is compiled for. Empty if it has no CUDA code."""
    directory: str | None = None
    """The directory of a local package. None for other packages, whose source is a file in the `packages` layer."""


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
    """Everything that is needed to build an image again, apart from the source code of local packages."""

    environment: Environment
    spec_digest: str
    """The sha256 of the lock spec that this lock was made from."""
    snapshots: dict[str, str]
    """For each Debian source, a time at which Debian's snapshot archive held the locked files."""
    layers: dict[LayerName, tuple[LockedFile, ...]]
    base: BaseImage | None = None
    repairs: tuple[Repair, ...] = ()
    """The repairs whose files are in the layers. Repairs are not part of the lock spec, so the lock stays current."""
    inputs: tuple[str, ...] = ()
    """What the project asked for, as sorted lines. Empty if the lock was not made for a project or an image list."""
    required: tuple[str, ...] = ()
    """The packages that the user named with `--with` or `with`. Verification fails if one of them is broken."""
    optional: tuple[str, ...] = ()
    """The user's other packages, such as those of a dependency file. A broken optional package causes a warning."""
    as_of: date | None = None
    """The cutoff date that the user gave. Locking again keeps the Python packages unless this date changes."""
    builds: tuple[SourceBuild, ...] = ()
    architectures: tuple[str, ...] = ()
    """The GPU architectures that CUDA source had to be compiled for. Empty if no package has CUDA source."""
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
        """The builds of the packages whose source is a directory of the project."""
        return [build for build in self.builds if build.directory]

    @property
    def files(self) -> list[LockedFile]:
        return [file for layer in self.layers.values() for file in layer]

    @property
    def url_contents(self) -> frozenset[str]:
        """The `content_id` of each package that was given by URL."""
        return frozenset(file.content_id for file in self.layers.get("packages", ()) if file.source in ("git", "url"))

    def packages_for(self, requirements: Iterable[str]) -> set[str]:
        """Return the normalised names of the locked Python packages that match some requirements, names or URLs."""
        files = [file for layer in ("cuda", "cudnn", "framework", "packages") for file in self.layers.get(layer, ())]
        texts = list(requirements)
        found = {normalised(file.name) for file in files if any(_matches(file, text) for text in texts)}
        found |= {replaced.by for replaced in self.replacements if replaced.name in map(name_in, texts)}
        return found | {build.name for build in self.local_packages if build.name in texts}


def covers(compiled: Collection[str], wanted: Iterable[str]) -> bool:
    """Return whether code that was compiled for some architectures has every wanted architecture.

    An empty `compiled` means that there is no GPU code, which suits every GPU.
    """
    return not compiled or set(wanted) <= set(compiled)


def _matches(file: LockedFile, requirement: str) -> bool:
    if name := name_in(requirement):
        return not file.take and name == normalised(file.name)
    has_its_url = file.url and re.search(re.escape(file.url) + r"($|[@#\s])", requirement)
    return bool(has_its_url) and (file.subdirectory or "") in requirement
