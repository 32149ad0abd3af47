"""Running envbuild from an empty store, with its time, its CPU time and its own peak memory. Linux only."""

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
    """Of all cores together, since the machine started."""
    user, nice, system, _, _, interrupts, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft) / TICKS


def engine_seconds() -> float:
    """Of the engines' daemons and the helpers that they have waited for, which leaves containers out."""
    processes = subprocess.check_output(["pgrep", "-x", "dockerd|containerd"], text=True).split()
    return sum(sum(map(int, Path("/proc", one, "stat").read_text().split()[13:17])) for one in processes) / TICKS


class Envbuild:
    """The program, with a store of its own."""

    def __init__(self, program: str, cache: Path) -> None:
        self._program, self.cache = program, cache
        self.images: list[str] = []

    def store_size(self) -> int:
        return sum(path.stat().st_size for path in self.cache.rglob("*") if path.is_file())

    def make(self, title: str, *words: str, **variables: str) -> Run:
        command = [self._program, "make", *words, "--json"]
        variables = os.environ | variables | {"ENVBUILD_CACHE": str(self.cache)}
        os.sync()  # or it would wait for what the last build wrote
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
    """Watch a child until it ends. Not ru_maxrss, which starts from this process's own."""
    peak = 0
    while found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text()):
        peak = int(found[1]) * 1024
        time.sleep(0.02)
    return peak


@contextmanager
def from_nothing(program: str) -> Iterator[Envbuild]:
    """What it makes is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as cache:
        envbuild = Envbuild(program, Path(cache))
        try:
            yield envbuild
        finally:
            remove_images(*dict.fromkeys(reversed(envbuild.images)))
