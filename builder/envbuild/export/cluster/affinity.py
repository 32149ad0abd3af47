"""Builds the Kubernetes node affinity that selects the nodes on which an image works.

Nodes are matched by the labels of NVIDIA's GPU feature discovery. The label names are those of internal/lm in
NVIDIA/k8s-device-plugin, from release 0.15.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from envbuild.errors import BadInput
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_needed, incompatibility
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Environment
from envbuild.model.machine import Gpu, Machine

_MAJOR, _MINOR = "nvidia.com/gpu.compute.major", "nvidia.com/gpu.compute.minor"
_DRIVER = tuple(f"nvidia.com/cuda.driver-version.{part}" for part in ("major", "minor", "revision"))
_MINORS = range(10)

Expression = dict[str, Any]


def node_affinity(environment: Environment, matrix: Matrix) -> dict[str, Any]:
    """Return a node affinity that requires a compatible GPU and driver, and prefers natively supported GPUs."""
    gpu = environment.gpu
    assert gpu
    supported = _supported(environment, gpu.native + gpu.jit, matrix)
    if not supported:
        raise BadInput(f"{environment.name} supports no known GPU, so nodes cannot be selected for it. Add --any-node.")
    native = _supported(replace(environment, gpu=replace(gpu, jit=())), gpu.native, matrix)

    by_driver = defaultdict(set)
    for capability in supported:
        by_driver[driver_needed(gpu, matrix, by_ptx=capability not in native)].add(capability)
    terms = [
        {"matchExpressions": [*gpu_terms, *driver_terms]}
        for driver, capabilities in sorted(by_driver.items())
        for gpu_terms in _match_capabilities(capabilities)
        for driver_terms in _match_drivers(driver)
    ]
    affinity: dict[str, Any] = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    if native and native != supported:
        affinity["preferredDuringSchedulingIgnoredDuringExecution"] = [
            {"weight": 100, "preference": {"matchExpressions": gpu_terms}} for gpu_terms in _match_capabilities(native)
        ]
    return affinity


def _supported(environment: Environment, listed: tuple[str, ...], matrix: Matrix) -> set[tuple[int, int]]:
    """Return the supported compute capabilities, as (major, minor), whose major version occurs in `listed`."""

    def supports(capability: str) -> bool:
        return not incompatibility(environment, Machine((Gpu(capability, capability),)), matrix)

    majors = {numbers(capability)[0] for capability in listed}
    return {(major, minor) for major in majors for minor in _MINORS if supports(f"{major}.{minor}")}


def _match_capabilities(capabilities: set[tuple[int, int]]) -> Iterator[list[Expression]]:
    """Yield alternative selector terms that together match exactly these compute capabilities.

    Major versions that lack the same minor versions share one term.
    """
    majors = defaultdict(list)
    for major in sorted({major for major, _ in capabilities}):
        majors[tuple(minor for minor in _MINORS if (major, minor) not in capabilities)].append(major)
    for lacking, group in majors.items():
        yield [_compare(_MAJOR, "In", *group), *([_compare(_MINOR, "NotIn", *lacking)] if lacking else [])]


def _match_drivers(version: str) -> Iterator[list[Expression]]:
    """Yield alternative selector terms that together match this driver version and all later ones.

    Selectors have only "greater than" for whole numbers, so 450.80.02 needs three terms: major > 450; major > 449 and
    minor > 80; major > 449, minor > 79 and revision > 1.
    """
    parts = list(numbers(version)[: len(_DRIVER)])
    while len(parts) > 1 and not parts[-1]:
        parts.pop()
    for index, part in enumerate(parts):
        # A part that is 0 needs no comparison, and "-1" would not be a valid label value.
        reached = [
            _compare(key, "Gt", number - 1) for key, number in zip(_DRIVER, parts[:index], strict=False) if number
        ]
        yield [*reached, _compare(_DRIVER[index], "Gt", part - 1 if index == len(parts) - 1 else part)]


def _compare(key: str, operator: str, *values: int) -> Expression:
    return {"key": key, "operator": operator, "values": [str(value) for value in values]}
