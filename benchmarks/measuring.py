"""Runs envbuild with an empty cache, and measures its time, CPU time and peak memory. Linux only."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

TICKS = os.sysconf("SC_CLK_TCK")


class Run(NamedTuple):
    seconds: float
    size: int
    image: str
    memory: int = 0


def remove_images(*names: str) -> None:
    subprocess.run(["docker", "image", "rm", *names], capture_output=True, check=False)


def busy_seconds() -> float:
    """Return the CPU time that all cores together have used since the machine started."""
    user, nice, system, _, _, interrupts, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft) / TICKS


def engine_seconds() -> float:
    """Return the CPU time of the Docker daemons and their finished helpers, which excludes containers."""
    processes = subprocess.check_output(["pgrep", "-x", "dockerd|containerd"], text=True).split()
    return sum(sum(map(int, Path("/proc", pid, "stat").read_text().split()[13:17])) for pid in processes) / TICKS


class Envbuild:
    """The envbuild program, with its own cache directory."""

    def __init__(self, program: str, cache: Path) -> None:
        self._program, self.cache = program, cache
        self.images: list[str] = []

    def cache_size(self) -> int:
        return sum(path.stat().st_size for path in self.cache.rglob("*") if path.is_file())

    def make(self, title: str, *arguments: str, **variables: str) -> Run:
        command = [self._program, "make", *arguments, "--json"]
        variables = os.environ | variables | {"ENVBUILD_CACHE": str(self.cache)}
        os.sync()  # or this build would wait for what the last build wrote
        start, busy, engine = time.monotonic(), busy_seconds(), engine_seconds()
        with (
            tempfile.TemporaryFile("w+") as output,
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(command, env=variables, cwd=self.cache, stdout=output, stderr=log) as process,
        ):
            memory = _peak_memory(process.pid)
            usage = os.wait4(process.pid, 0)[2]
            seconds = time.monotonic() - start
            output.seek(0)
            log.seek(0)
            made, phases = json.load(output), re.findall(r"^(.+) took (.+) s$", log.read(), re.MULTILINE)
        if made.get("level", "failed") == "failed":
            sys.exit(json.dumps(made, indent=2))
        self.images.append(made["image"])
        print(
            f"{title}: {seconds:.2f} s, {made['size'] / 1e9:.2f} GB, {made['source']}, {made['level']}\n"
            f"    {busy_seconds() - busy:.0f} CPU s in all, {engine_seconds() - engine:.0f} in the engine, "
            f"{usage.ru_utime + usage.ru_stime:.0f} in envbuild, which peaked at {memory / 1e6:.0f} MB\n"
            + "".join(f"    {name} {took} s\n" for name, took in phases),
            end="",
            flush=True,
        )
        return Run(seconds, made["size"], made["image"], memory)


def _peak_memory(process: int) -> int:
    """Poll a child until it exits, and return its peak memory in bytes. ru_maxrss would include this process's."""
    peak = 0
    while found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text()):
        peak = int(found[1]) * 1024
        time.sleep(0.02)
    return peak


@contextmanager
def from_nothing(program: str) -> Iterator[Envbuild]:
    """Yield envbuild with an empty cache, and afterwards remove the images that it made."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as cache:
        envbuild = Envbuild(program, Path(cache))
        try:
            yield envbuild
        finally:
            remove_images(*dict.fromkeys(reversed(envbuild.images)))
