"""Deciding whether compiled GPU code runs on a GPU. Planning, locking and verification all use `runs`.

The rules come from "Application Compatibility" and "Feature Availability" in NVIDIA's CUDA programming guide.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from envbuild.matrix.versions import numbers
from envbuild.model.environment import Environment
from envbuild.model.machine import Runs

if TYPE_CHECKING:
    from envbuild.model.lock import SourceBuild

_IN_BINARY = re.compile(r"(?P<kind>sm|compute)_(?P<major>\d*)(?P<minor>\d)(?P<suffix>[af]?)")
_IN_LIST = re.compile(r"(?P<major>\d+)\.(?P<minor>\d)(?P<suffix>[af]?)(?P<kind>\+PTX|-virtual|)")
# Machine code for a Tegra chip is not compatible with the other GPUs of its major version.
_TEGRA = {(3, 2), (5, 3), (6, 2), (7, 2), (8, 7), (10, 1), (11, 0)}


class GpuArchitecture(NamedTuple):
    """One architecture that code was compiled for."""

    version: tuple[int, int]
    suffix: str
    """`a` for code that is specific to one architecture, `f` for code that is specific to a family, or empty."""
    has_machine_code: bool
    has_ptx: bool

    @property
    def capability(self) -> str:
        return "{}.{}".format(*self.version)


@cache
def parse_target(name: str) -> GpuArchitecture:
    """Parse a target from a binary (`sm_90a`, `compute_80`) or from a list (`9.0a`, `8.0+PTX`, `8.0-virtual`)."""
    match = _IN_BINARY.fullmatch(name) or _IN_LIST.fullmatch(name)
    if not match:
        raise ValueError(f"{name!r} is not a GPU architecture")
    return GpuArchitecture(
        (int(match["major"] or 0), int(match["minor"])),
        match["suffix"],
        has_machine_code=match["kind"] not in ("compute", "-virtual"),
        has_ptx=match["kind"] not in ("sm", ""),
    )


def runs(targets: Iterable[str], capability: str) -> Runs:
    """Return how a GPU runs code that was compiled for these targets: natively, by compiling PTX, or not at all."""
    gpu = numbers(capability)
    result: Runs = "none"
    for target in map(parse_target, targets):
        if gpu < target.version or (target.suffix == "a" and gpu != target.version):
            continue
        in_family = gpu == target.version or (gpu[0] == target.version[0] and target.version not in _TEGRA)
        if target.has_machine_code and in_family:
            return "native"
        if target.has_ptx and (in_family or target.suffix != "f"):
            result = "ptx"
    return result


def narrowed(environment: Environment, builds: Iterable[SourceBuild]) -> Environment:
    """Return the environment with its supported GPUs reduced to those that can run every package built from source."""
    if not (gpu := environment.gpu):
        return environment
    for targets in (build.architectures for build in builds if build.architectures):
        native = tuple(capability for capability in gpu.native if runs(targets, capability) == "native")
        usable = {capability for capability in (*gpu.native, *gpu.jit) if runs(targets, capability) != "none"}
        gpu = replace(gpu, native=native, jit=tuple(sorted(usable - set(native), key=numbers)))
    return replace(environment, gpu=gpu)
