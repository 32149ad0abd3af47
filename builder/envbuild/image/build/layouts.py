"""Repacking Debian, conda and wheel packages into archive layers, with each file at its path in the image."""

import io
import re
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from envbuild.cache import packages, tars
from envbuild.cache.tars import Member
from envbuild.model.image_spec import CUDA_HOME, PYTHON_HOME, Archive
from envbuild.model.lock import LockedFile

LAYOUT_VERSION = 1
"""Increase this when the same inputs would now give a different layer, so that cached layers are made again."""

_CUDA = CUDA_HOME.lstrip("/")
_WHEEL_LIBRARIES = f"{PYTHON_HOME}/lib/nvidia-wheels"
_ANY_LIBRARY = re.compile(r"\.(a|so(\.\d+)*)$")
_MERGED_INTO_USR = ("bin", "sbin", "lib", "lib64")
_LIBRARY = re.compile(r"lib[\w+-]+\.so(\.\d+)*")
_LICENCE = re.compile(r"licen[cs]e|eula|copyright|_sla", re.IGNORECASE)
# Image processing, graph analytics and multi-GPU solvers: up to 700 MB that no framework loads.
_UNUSED = ("libnpp", "libnvgraph", "libcusolverMg")
_STATIC_RUNTIME = ("libcudart_static.a", "libcudadevrt.a", "libculibos.a")
# Scripts that choose nvcc and gcc, links between Debian's directories, and 70 MB of debuggers.
_DEBIAN_WRAPPERS = re.compile(
    r"usr/bin/(nvcc|nvdisasm|compute-sanitizer|TreeLauncher)|usr/lib/cuda/"
    r"|usr/lib/nvidia-cuda-toolkit/(bin/(gcc|g\+\+|nvcc\.profile)|compute-sanitizer)"
)
# Each package's own nvcc.profile names the directories of conda or of a wheel.
_NVCC_PROFILE = b"""\
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
SYSTEM_INCLUDES += "-isystem" "$(TOP)/include/cccl" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64"
"""
_LEGACY_NVCC = b"""\
#!/bin/sh
# CUDA 11's nvcc, for Theano 0.8. That reads the version from the last line, where later ones name their build.
nvcc="$(dirname "$0")/../../bin/nvcc"
case " $* " in
  " --version ") "$nvcc" --version | grep -v '^Build '; exit ;;
  *" -arch="*) ;;
  # Its GPU module names no GPU. The default, 5.2, would not run on Kepler, and would need driver 520 on Pascal.
  *) set -- -gencode=arch=compute_35,code=sm_35 -gencode=arch=compute_50,code=sm_50 \\
            -gencode=arch=compute_60,code=sm_60 "$@" ;;
esac
# Its modules must share one runtime, which holds the chosen device and the last error.
exec "$nvcc" -cudart=shared -Wno-deprecated-gpu-targets "$@"
"""


def unpack(archive: Archive, paths: Iterable[Path]) -> Iterator[bytes]:
    """Yield an archive layer as a tar stream. `paths` are the downloads of `archive.files`, in the same order."""
    reading = archive.name

    def arranged() -> Iterator[Member]:
        nonlocal reading
        if archive.layout == "debian":
            yield from (_link(name, f"usr/{name}") for name in _MERGED_INTO_USR)
        for file, path in zip(archive.files, paths, strict=True):
            reading = file.filename
            members = packages.members(path, file.filename)
            if archive.layout == "debian":
                yield from _debian(members)
            elif archive.layout == "installers":
                yield from _installer(file, members)
            elif archive.layout == "cuda-links":
                yield from _linked_wheel(members, archive.site_packages or "")
            elif file.take and file.source == "debian":
                yield from _debian_cuda_part(file, members)
            elif file.take:
                yield from _cuda_part(file, members)
            else:
                yield from _wheel_libraries(members)

    try:
        yield from tars.write(arranged())
    except packages.MALFORMED as error:
        raise packages.malformed(reading, error) from error


def _debian(members: Iterable[Member]) -> Iterator[Member]:
    """Move a Debian package's members from /bin and /lib into /usr, as Debian 12's merged /usr requires."""

    def merged(name: str) -> str:
        return f"usr/{name}" if name.partition("/")[0] in _MERGED_INTO_USR else name

    for info, content in members:
        info.name = merged(info.name)
        if info.islnk():
            info.linkname = merged(info.linkname)
        yield info, content


def _installer(file: LockedFile, members: Iterable[Member]) -> Iterator[Member]:
    for info, content in members:
        if info.name.endswith((f"bin/{file.name}", f"scripts/{file.name}")):
            info.name, info.mode = f"usr/local/bin/{file.name}", 0o755
            yield info, content


def _cuda_part(file: LockedFile, members: Iterable[Member]) -> Iterator[Member]:
    """Yield the members of a CUDA package that `file.take` selects, moved into /usr/local/cuda.

    conda, apt and pip each use a different layout, and this gives all of them NVIDIA's usual one.
    """
    take = set(file.take)
    if "devel" in take:
        take |= {"headers", "compiler"}
    for info, content in members:
        if info.isdir() or info.name.startswith(("info/recipe/", "info/test/")):
            continue
        path = PurePosixPath(info.name)
        kind, location = _cuda_location(path)
        if kind in take and not path.name.startswith(_UNUSED):
            info.name, info.mode = f"{_CUDA}/{location}", 0o755 if "bin/" in location else 0o644
            if path.name == "nvcc.profile":
                info.size, content = len(_NVCC_PROFILE), io.BytesIO(_NVCC_PROFILE)
        elif kind is None and info.isfile() and _LICENCE.search(info.name):
            info.name, info.mode = f"{_CUDA}/licenses/{file.name}/{path.name}", 0o644
        else:
            continue
        if info.issym() or info.islnk():  # all libraries are now in one directory
            target = PurePosixPath(info.linkname).name
            if target != path.name:
                yield _link(info.name, target)
        else:
            yield info, content
        if "links" in take and kind == "libraries" and ".so." in path.name:
            yield _link(f"{_CUDA}/{location.partition('.so.')[0]}.so", path.name)


def _debian_cuda_part(file: LockedFile, members: Iterable[Member]) -> Iterator[Member]:
    for info, content in _cuda_part(file, _without_debian_wrappers(members)):
        yield info, content
        if info.name == f"{_CUDA}/bin/nvcc":
            legacy = tarfile.TarInfo(f"{_CUDA}/legacy/bin/nvcc")
            legacy.size, legacy.mode = len(_LEGACY_NVCC), 0o755
            yield legacy, io.BytesIO(_LEGACY_NVCC)
        elif info.name == f"{_CUDA}/lib64/libcudart_static.a":
            # A framework with CUDA inside its wheel leaves no libcudart.so, so -lcudart must find this link.
            yield _link(f"{_CUDA}/lib64/libcudart.a", "libcudart_static.a")


def _without_debian_wrappers(members: Iterable[Member]) -> Iterator[Member]:
    """Yield the members of Debian's CUDA packages, except those that only work below /usr."""
    for info, content in members:
        if info.name == "etc/nvcc.profile":
            info.name = "bin/nvcc.profile"
        elif _DEBIAN_WRAPPERS.match(info.name):
            continue
        yield info, content


def _wheel_libraries(members: Iterable[Member]) -> Iterator[Member]:
    """Yield a wheel's libraries, which are nearly all of its size, in a directory that no Python version affects."""
    for info, content in members:
        if _ANY_LIBRARY.search(info.name):
            info.name = _installed(info.name, _WHEEL_LIBRARIES).lstrip("/")
            yield info, content


def _linked_wheel(members: Iterable[Member], site_packages: str) -> Iterator[Member]:
    """Yield a wheel's files in site-packages, where frameworks look, with a symlink in place of each library.

    The links in /usr/local/cuda also point into site-packages, so that they stay correct if pip replaces the wheel.
    """
    for info, content in members:
        installed = _installed(info.name, site_packages)
        kind, location = _cuda_location(PurePosixPath(info.name))
        if _ANY_LIBRARY.search(info.name):
            yield _link(installed.lstrip("/"), _installed(info.name, _WHEEL_LIBRARIES))
        else:
            info.name, info.mode = installed.lstrip("/"), 0o755 if "/bin/" in installed else info.mode
            yield info, content
        if kind in ("libraries", "compiler", "headers") and not location.endswith(".py"):
            yield _link(f"{_CUDA}/{location}", installed)
        if kind == "libraries" and ".so." in location:  # for the linker; and cuDNN 8.9 opens libnvrtc.so by that name
            yield _link(f"{_CUDA}/{location.partition('.so.')[0]}.so", installed)


def _installed(member: str, directory: str) -> str:
    return directory + "/" + re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", member)


def _cuda_location(path: PurePosixPath) -> tuple[str | None, str]:
    """Return the kind of a file in a CUDA package, and its path below /usr/local/cuda."""
    if "stubs" in path.parts:  # a stub on the loader path would shadow the real driver
        return "stub", ""
    if _LIBRARY.fullmatch(path.name):
        return "libraries", f"lib64/{path.name}"
    if path.name in ("ptxas", "nvlink"):
        return "compiler", f"bin/{path.name}"
    if path.match("libdevice*.bc"):
        return "compiler", f"nvvm/libdevice/{path.name}"
    if "include" in path.parts[:-1]:
        return "headers", "/".join(path.parts[path.parts.index("include") :])
    if path.name in _STATIC_RUNTIME:
        return "devel", f"lib64/{path.name}"
    if path.name == "cicc":
        return "devel", "nvvm/bin/cicc"
    if "bin" in path.parts[:-1]:
        return "devel", "/".join(path.parts[path.parts.index("bin") :])
    return None, ""


def _link(name: str, target: str) -> Member:
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.mode = tarfile.SYMTYPE, target, 0o777
    return info, None
