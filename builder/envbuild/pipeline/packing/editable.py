"""Deciding when `run` can keep using an image that was built from an earlier state of the local packages.

`run` imports their Python and data files from the checkout, so an edit needs a new image only if the build used the
file. Each build records the files that it used. An image that is shipped never relies on this.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import PurePosixPath

import msgspec

from envbuild.cache import records, tars
from envbuild.cache.content import Cache
from envbuild.model.image_spec import PYTHON_HOME, build_inputs_record
from envbuild.model.lock import LockedFile
from envbuild.pipeline.packing.archives import Archives, members
from envbuild.pipeline.packing.local_packages import LocalSource
from envbuild.pipeline.resolution import Planned, Resolution
from envbuild.project.files.kinds import COMPILED

_MAX_BUILDS = 8
_BUILD_SETTINGS = re.compile(r"setup\.(py|cfg)|pyproject\.toml|MANIFEST\.in")


class _Inputs(msgspec.Struct):
    """The source files that a build used."""

    read: frozenset[str]
    """The files whose content can affect the result."""
    modules: frozenset[str]
    """The modules outside any package, which are imported from the checkout for as long as they exist."""
    mentioned: frozenset[str]
    """The words in setup.py that could name a directory, so that a new directory of that name triggers a build."""


class _Build(msgspec.Struct):
    source: LockedFile
    inputs: _Inputs
    digest: str


_Builds = dict[str, _Build]
"""The builds of one image, by package name."""


def earlier_archives(resolution: Resolution, sources: Collection[LocalSource]) -> Iterator[Archives]:
    """Yield the archives of each earlier build whose inputs have not changed since, newest first."""
    for builds in _recorded(resolution):
        if all(source.name in builds and _is_unchanged(source, builds[source.name]) for source in sources):
            yield Archives({source.name: builds[source.name].source for source in sources})


def record_builds(resolution: Resolution, archives: Archives, read_image_file: Callable[[str], bytes | None]) -> None:
    """Record which files the local packages were built from. `read_image_file` reads a path in the built image."""
    cache, recorded = resolution.project.services.cache, _recorded(resolution)
    if any(archives.packages == {name: build.source for name, build in builds.items()} for builds in recorded):
        return
    builds = {}
    for name, source in archives.packages.items():
        try:
            record = read_image_file(f"{PYTHON_HOME}/{build_inputs_record(name)}")
            inputs = msgspec.json.decode(record or b"", type=_Inputs)
        except msgspec.DecodeError:  # without a record, any edit needs a build
            return
        builds[name] = _Build(source, inputs, _digest_of_archive(source, inputs, cache))
    records.save(cache, _record_name(resolution), [builds, *recorded][:_MAX_BUILDS])


def _recorded(resolution: Resolution) -> list[_Builds]:
    return records.load(resolution.project.services.cache, _record_name(resolution), list[_Builds]) or []


def _record_name(resolution: Resolution) -> str:
    """Return the name of the cache record. It covers the environment and the GPUs, which affect what a build reads."""
    architectures = resolution.plan.lock_spec.architectures if isinstance(resolution, Planned) else ()
    return records.name_for(
        "builds", [str(resolution.project.root.resolve()), resolution.identity_label, architectures]
    )


def _is_unchanged(source: LocalSource, build: _Build) -> bool:
    read = [file for file in source.files if str(file) in build.inputs.read]
    return _digest(source.files, members(source.directory, read, "code"), build.inputs) == build.digest


def _digest_of_archive(source: LockedFile, inputs: _Inputs, cache: Cache) -> str:
    """Hash the sources that were really built, since the checkout may have been edited during the build."""
    with cache.path(source.sha256).open("rb") as archive:
        files = [PurePosixPath(_name(member)) for member in tars.read(archive) if not member[0].isdir()]
        archive.seek(0)
        return _digest(files, (member for member in tars.read(archive) if _name(member) in inputs.read), inputs)


def _name(member: tars.Member) -> str:
    return member[0].name.removeprefix("code/")


def _digest(files: Collection[PurePosixPath], read: Iterable[tars.Member], inputs: _Inputs) -> str:
    """Hash the content of the files that a build read, and the names of those that it could find by searching."""
    digest = hashlib.sha256(ascii(sorted(map(str, _discoverable(files, inputs)))).encode())
    for info, content in read:
        data = content.read() if content else b""
        digest.update(ascii([info.name, info.mode, info.linkname]).encode() + hashlib.sha256(data).digest())
    return digest.hexdigest()


def _discoverable(files: Collection[PurePosixPath], inputs: _Inputs) -> Iterator[PurePosixPath]:
    """Yield the top-level packages, and the files whose addition or removal can change the result of a build."""
    packages = {file.parent for file in files if file.name == "__init__.py"}
    yield from (package for package in packages if package.parent not in packages)
    # A pattern such as `bin/*` may have found the files that were read. In a package, a new file is imported as it is.
    searched = {PurePosixPath(name).parent for name in inputs.read} - packages - {PurePosixPath()}
    searched.add(PurePosixPath("src"))
    directories = {file.parts[0] for file in files if len(file.parts) > 1}
    yield from map(PurePosixPath, directories & inputs.mentioned)
    for file in files:
        is_build_file = COMPILED.fullmatch(file.name) or _BUILD_SETTINGS.fullmatch(str(file))
        if is_build_file or file.parent in searched or str(file) in inputs.modules:
            yield file
