"""Shared objects from a real compiler."""

import platform
import shutil
import struct
import subprocess
import sys

import pytest

needs_gcc = pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() != "x86_64" or not shutil.which("gcc"),
    reason="needs gcc on x86-64 Linux",
)


def fatbin(*targets):
    """One container, as nvcc writes it for one source file."""
    body = b""
    for target in targets:
        kind, _, number = target.partition("_")
        flags = {"a": 1 << 20, "f": 1 << 21}.get(number[-1], 0)
        header = struct.pack(
            "<HHIQ12xI8xQ", {"compute": 1, "sm": 2, "lto": 8}[kind], 0x101, 64, 8, int(number.rstrip("af")), flags
        )
        body += header.ljust(64, b"\0") + b"payload."
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def compile_library(path, source="", *, code=b"", links=(), options=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    if code:
        source += f'\n__attribute__((section(".nv_fatbin"))) const unsigned char code[] = {{{str(list(code))[1:-1]}}};'
    command = ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-o", path, "-Wl,--no-as-needed", *links]
    subprocess.run([*command, *options, "-xc", "-"], input=source.encode(), check=True)
    return path
