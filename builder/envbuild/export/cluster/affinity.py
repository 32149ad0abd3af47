"""The nodes that an image serves, by the labels of NVIDIA's GPU feature discovery.

The names are those of internal/lm in NVIDIA/k8s-device-plugin, from release 0.15.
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
    """Admit the cards and drivers that `misfit` does, and prefer cards for which the driver need compile nothing."""
    gpu = environment.gpu
    assert gpu
    every = _served(environment, gpu.native + gpu.jit, matrix)
    if not every:
        raise BadInput(f"{environment.name} serves no known card, so no node can be chosen for it. Give --any-node.")
    native = _served(replace(environment, gpu=replace(gpu, jit=())), gpu.native, matrix)

    by_floor = defaultdict(set)
    for card in every:
        by_floor[driver_needed(gpu, matrix, by_ptx=card not in native)].add(card)
    terms = [
        {"matchExpressions": [*of_cards, *of_driver]}
        for floor, cards in sorted(by_floor.items())
        for of_cards in _one_of(cards)
        for of_driver in _at_least(floor)
    ]
    affinity: dict[str, Any] = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    if native and native != every:
        affinity["preferredDuringSchedulingIgnoredDuringExecution"] = [
            {"weight": 100, "preference": {"matchExpressions": of_cards}} for of_cards in _one_of(native)
        ]
    return affinity


def _served(environment: Environment, listed: tuple[str, ...], matrix: Matrix) -> set[tuple[int, int]]:
    def serves(capability: str) -> bool:
        return not incompatibility(environment, Machine((Gpu(capability, capability),)), matrix)

    majors = {numbers(capability)[0] for capability in listed}
    return {(major, minor) for major in majors for minor in _MINORS if serves(f"{major}.{minor}")}


def _one_of(cards: set[tuple[int, int]]) -> Iterator[list[Expression]]:
    """Alternatives that admit these capabilities. Majors that lack the same minors share one."""
    majors = defaultdict(list)
    for major in sorted({major for major, _ in cards}):
        majors[tuple(minor for minor in _MINORS if (major, minor) not in cards)].append(major)
    for lacking, group in majors.items():
        yield [_compare(_MAJOR, "In", *group), *([_compare(_MINOR, "NotIn", *lacking)] if lacking else [])]


def _at_least(version: str) -> Iterator[list[Expression]]:
    """Alternatives that admit this driver and later ones, in a language that has only "greater than".

    From 450.80.02 on is: above 450; or above 449 with a minor above 80; or that with 79 and a revision above 1.
    """
    parts = list(numbers(version)[: len(_DRIVER)])
    while len(parts) > 1 and not parts[-1]:
        parts.pop()
    for location, part in enumerate(parts):
        # -1 is no label's value, and every number reaches 0.
        reached = [_compare(key, "Gt", one - 1) for key, one in zip(_DRIVER, parts[:location], strict=False) if one]
        yield [*reached, _compare(_DRIVER[location], "Gt", part - 1 if location == len(parts) - 1 else part)]


def _compare(key: str, operator: str, *values: int) -> Expression:
    return {"key": key, "operator": operator, "values": [str(value) for value in values]}
