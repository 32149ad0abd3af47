"""Reads facts about a release from PyPI and from its wheels. Wheels are read by range requests, not downloaded."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import date
from email import message_from_bytes
from typing import TYPE_CHECKING

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

from envbuild.locking.sources import http
from envbuild.locking.sources.addresses import Sources
from envbuild.locking.sources.pages import IndexFile
from envbuild.matrix.versions import Span, minor, numbers
from envbuild.model.platform import Platform

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_FINAL = re.compile(r"\d+(\.\d+)*(\.post\d+)?")
_BUILD_FACTS = r"onnxruntime/capi/build_and_package_info\.py|paddle/version(/__init__)?\.py|cupy/\.data/_wheel\.json"


@dataclass(frozen=True)
class Upload:
    """A summary of the files of one release that work on the target platform."""

    date: date | None
    """The date of the first upload. None if the index does not record upload times."""
    python: Span
    wheel: IndexFile | None


@dataclass(frozen=True)
class WheelContents:
    """The requirements and GPU support that a wheel declares."""

    requires: tuple[Requirement, ...] = ()
    """The wheel's requirements, for all extras and platforms."""
    cuda: str | None = None
    """The version of CUDA that the wheel was built with."""
    capabilities: tuple[str, ...] = ()
    cudnn: str | None = None

    def specifier(self, package: str) -> SpecifierSet | None:
        """Return the versions of `package` that the wheel requires, ignoring extras. None if it does not require it."""
        found = (
            required for required in self.requires if required.name == package and "extra" not in str(required.marker)
        )
        return next((required.specifier for required in found), None)


class Index:
    """Reads the releases that PyPI has for one platform, and remembers each project's list."""

    def __init__(self, sources: Sources, oldest_python: str, platform: Platform) -> None:
        self._sources, self._oldest_python, self._platform = sources, oldest_python, platform
        self._uploads: dict[str, dict[str, Upload]] = {}

    def uploads(self, project: str) -> dict[str, Upload]:
        """Return a project's final releases by version, oldest first. Yanked releases are left out."""
        if project not in self._uploads:
            files: dict[str, list[IndexFile]] = {}
            for file in self._sources.project_files("pypi", project):
                if _FINAL.fullmatch(file.version or "") and not file.is_yanked and self._usable(file):
                    files.setdefault(file.version or "", []).append(file)
            self._uploads[project] = {version: self._upload(files[version]) for version in sorted(files, key=numbers)}
        return self._uploads[project]

    def contents(self, project: str, version: str) -> WheelContents:
        """Return what a release's wheel declares. The result is empty if the release has no wheel."""
        wheel = self.uploads(project)[version].wheel
        if wheel is None:
            return WheelContents()
        try:
            with (
                http.reaching("pypi", wheel.url),
                zipfile.ZipFile(io.BufferedReader(_RemoteFile(self._sources, wheel))) as archive,
            ):
                return _contents(archive, self._platform)
        except (zipfile.BadZipFile, InvalidRequirement, StopIteration) as error:
            raise http.unreachable("pypi", wheel.url, "the file is not a well-formed wheel") from error

    def _usable(self, file: IndexFile) -> bool:
        return file.kind == "sdist" or (file.kind == "wheel" and self._pythons(file) is not None)

    def _pythons(self, wheel: IndexFile) -> list[str] | None:
        """Return the Python versions that a wheel is for: an empty list for any Python 3, or None if it is unusable."""
        try:
            tags = parse_wheel_filename(wheel.filename)[3]
        except ValueError:  # old indexes hold misnamed files
            return None
        for tag in sorted(tags, key=str):
            if not re.fullmatch(rf"any|manylinux\w+_{self._platform.machine}", tag.platform) or tag.abi.endswith("t"):
                continue
            if tag.interpreter == "py3" or tag.abi == "abi3":
                return []
            if tag.interpreter.startswith("cp3") and int(tag.interpreter[3:]) >= numbers(self._oldest_python)[1]:
                return [f"3.{tag.interpreter[3:]}"]
        return None

    def _upload(self, files: list[IndexFile]) -> Upload:
        wheels = [file for file in files if file.kind == "wheel"]
        if pythons := sorted((python for wheel in wheels for python in self._pythons(wheel) or ()), key=numbers):
            python = Span(f"{pythons[0]}-{pythons[-1]}")
        else:
            floors = re.findall(r">=\s*(3\.\d+)", ",".join(file.requires_python or "" for file in files))
            python = Span(f"{max([self._oldest_python, *floors], key=numbers)}-")
        dates = [file.upload_time.date() for file in files if file.upload_time]
        return Upload(min(dates, default=None), python, wheels[-1] if wheels else None)


def _contents(wheel: zipfile.ZipFile, platform: Platform) -> WheelContents:
    def text(pattern: str) -> str:
        name = next(filter(re.compile(pattern).fullmatch, wheel.namelist()), None)
        return wheel.read(name).decode(errors="replace") if name else ""

    metadata = next(name for name in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
    requires = [Requirement(line) for line in message_from_bytes(wheel.read(metadata)).get_all("Requires-Dist", [])]
    for requirement in requires:
        requirement.name = canonicalize_name(requirement.name)
    header = text(r".*/local_config_cuda/cuda/cuda/cuda_config\.h")  # TensorFlow's
    built = re.search(r'TF_CUDA_VERSION "([\d.]+)"', header) or re.search(
        r"^cuda\b.*= '([\d.]+)'", text(r"torch/version\.py"), re.MULTILINE
    )
    if not built:
        stated = text(_BUILD_FACTS)
        versions = dict(re.findall(r"""\b(cuda|cudnn)(?:_version\s*=|":) ['"](\d+\.\d+)""", stated))
        return WheelContents(tuple(requires), versions.get("cuda"), cudnn=versions.get("cudnn"))
    cuda = minor(built[1])
    listed = re.search(r"define TF_CUDA_(?:COMPUTE_)?CAPABILITIES(.*)", header.replace("\\\n", "")) or re.search(
        rf'(?s)PYTORCH_RELEASES_CODE_CC.*?"{cuda}": {{\s*"{platform.machine}": {{(.*?)}}',
        text(r"torch/cuda/__init__\.py"),
    )
    found = re.findall(r"(\d+)\.?(\d)\b", listed[1] if listed else "")
    return WheelContents(tuple(requires), cuda, tuple(sorted(map(".".join, found), key=numbers)))


class _RemoteFile(io.RawIOBase):
    """A file on a server, read by range requests."""

    def __init__(self, sources: Sources, file: IndexFile) -> None:
        self._session, self._url, self._position = sources.session, file.url, 0
        self._size = file.size or self._measure()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        count = min(len(view), self._size - self._position)
        if count <= 0:
            return 0
        headers = {"Range": f"bytes={self._position}-{self._position + count - 1}", "Accept-Encoding": "identity"}
        # Convert network errors here: they are OSErrors, which zipfile would report as a damaged archive.
        with (
            http.reaching("pypi", self._url),
            self._session.get(self._url, headers=headers, timeout=http.TIMEOUT, stream=True) as response,
        ):
            response.raise_for_status()
            if response.status_code != 206:
                raise http.unreachable("pypi", self._url, "the server does not support range requests")
            data = response.raw.read(count)
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _measure(self) -> int:
        with http.get(self._session, self._url) as response:
            return int(response.headers.get("Content-Length", 0))
