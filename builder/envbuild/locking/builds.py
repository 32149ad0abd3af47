"""Choosing how each source that gets a layer of its own is built: with which tools, variables and architectures."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput, Conflict, NoToolchain
from envbuild.locking.facts import Facts
from envbuild.locking.layers import Placed, in_layer
from envbuild.locking.names import framework_distributions, parse
from envbuild.matrix.code import narrowed
from envbuild.matrix.packages import SourceRule
from envbuild.matrix.versions import major, numbers
from envbuild.model.lock import ARCHITECTURE, UNNAMED, LayerName, LockedFile, SourceBuild
from envbuild.model.lock_spec import BuildNeeds, LockSpec

_TOOLS_OF_THEIR_OWN = {"setuptools", "wheel"}
_SETUPTOOLS_WHOLE = "setuptools[core]"
"""From 71, setuptools takes `packaging` and the like from the image unless it has its own, and fails on old ones."""
_BUILT_AGAINST = {"numpy", "scipy"}
_ARCHITECTURES = "TORCH_CUDA_ARCH_LIST"


@dataclass(frozen=True)
class SourceToBuild:
    """A package that is to be built."""

    name: str
    needs: BuildNeeds
    directory: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class BuildPlanner:
    lock_spec: LockSpec
    facts: Facts
    below: Sequence[LockedFile]
    """The frameworks' packages, which every build has."""
    above: Sequence[LockedFile]
    """The user's. A build gets only those that it shows a need of."""
    lock_tools: Callable[[LayerName, Sequence[str]], list[LockedFile]]

    def plan(self, sources: Sequence[SourceToBuild]) -> tuple[list[SourceBuild], Placed]:
        """Return the builds of the sources that get a layer of their own, and the Python tools of all."""
        planned = [self._plan(source) for source in sources if self._is_apart(source)]
        self._check_some_gpu_remains([build for build, _ in planned if build.architectures])
        placed = in_layer("toolchain", dict.fromkeys(file for _, tools in planned for file in tools))
        if plain := [source for source in sources if not self._is_apart(source)]:
            present = {file.name for file in (*self.below, *self.above)}
            requirements = [text for source in plain for text in source.needs.requires]
            placed += in_layer("builders", self._lock("builders", requirements, present))
        return sorted((build for build, _ in planned), key=lambda build: build.name), placed

    def _check_some_gpu_remains(self, builds: Sequence[SourceBuild]) -> None:
        environment = self.lock_spec.environment
        remaining = narrowed(environment, builds).gpu
        if builds and environment.gpu and remaining and not (remaining.native or remaining.jit):
            raise Conflict(
                f"{builds[0].name} would be compiled for {' '.join(builds[0].architectures)}, which runs on none of "
                f"the GPUs that {environment.title} supports ({', '.join(environment.gpu.native)}). "
                f"Change {_ARCHITECTURES}, or leave it out and name your GPU with --card."
            )

    def _is_apart(self, source: SourceToBuild) -> bool:
        """Plain Python is quick to build, and is built beside all the user's other packages."""
        is_special = source.directory or self.lock_spec.user_packages.build_variables or self._old_tools(source.needs)
        return source.needs.language != "python" or bool(is_special)

    def _old_tools(self, needs: BuildNeeds) -> tuple[str, ...]:
        """They do not run on Python 3.12, where today's tools are tried and say what they refuse."""
        return needs.old_tools if numbers(self.lock_spec.environment.python)[:2] < (3, 12) else ()

    def _plan(self, source: SourceToBuild) -> tuple[SourceBuild, list[LockedFile]]:
        rules, given = self.facts.source_rules(source.name), dict(self.lock_spec.user_packages.build_variables)
        tools = self._tools(source.needs, [text for rule in rules for text in rule.tools])
        is_cuda = source.needs.language == "cuda" and self.lock_spec.environment.gpu and given.get("FORCE_CUDA") != "0"
        architectures = self._architectures(source, rules, given) if is_cuda else ()

        variables = _for_cuda(architectures) if architectures else {}
        majors = ";".join(dict.fromkeys(f"{major(one)}0" for one in architectures))
        for rule in rules:
            if architectures or not rule.cards:
                variables |= {name: value.format(majors=majors) for name, value in rule.variables.items()}
        toolchain = self.lock_spec.toolchain
        build = SourceBuild(
            source.name,
            tuple(sorted(file.filename for file in tools)),
            variables=variables | given,
            compiler=toolchain.variables if toolchain and (architectures or self.lock_spec.has_devel) else {},
            architectures=architectures,
            directory=source.directory,
        )
        return build, tools

    def _tools(self, needs: BuildNeeds, further: Sequence[str]) -> list[LockedFile]:
        """Return a build's tools, with those of the user's packages that it asks for or imports, as they will run."""
        providers = {canonicalize_name(module): text for module, text in self.facts.matrix.packages.providers.items()}
        imported = [
            *needs.imports,
            *(parse(text).name for module, text in providers.items() if module in needs.imports),
        ]
        wanted = {"numpy", *imported, *(parse(text).name for text in needs.requires)} - _TOOLS_OF_THEIR_OWN
        used = [file for file in self.above if file.name in wanted and file.is_wheel and not file.url]
        present = {file.name for file in self.below}
        asked = [text for text in needs.requires if parse(text).name not in {file.name for file in used}]
        pins = [f"{file.name}=={file.version}" for file in used]
        return self._lock("toolchain", [*asked, *further, *self._old_tools(needs), *pins], present)

    def _lock(self, layer: LayerName, requirements: Sequence[str], present: set[str]) -> list[LockedFile]:
        """Lock tools. Extensions must be built against the numpy and the framework that they will run with."""
        supplied = {*(present - _TOOLS_OF_THEIR_OWN), "oldest-supported-numpy"}
        wanted = [text for text in dict.fromkeys(requirements) if parse(text).name not in supplied]
        files = self.lock_tools(layer, [*self.lock_spec.installers.build_requirements, _SETUPTOOLS_WHOLE, *wanted])
        shared = present & (_BUILT_AGAINST | framework_distributions())
        return [file for file in files if file.name not in shared and not file.name.startswith("nvidia-")]

    def _architectures(
        self, source: SourceToBuild, rules: Sequence[SourceRule], given: dict[str, str]
    ) -> tuple[str, ...]:
        environment = self.lock_spec.environment
        if not self.lock_spec.toolchain:
            name = source.url if source.name == UNNAMED else source.name
            raise NoToolchain(
                f"{name} is CUDA source, and envbuild has no nvcc for {environment.title} on CUDA {environment.cuda}. "
                "If it can do without its kernels, add --build-env FORCE_CUDA=0."
            )
        if _ARCHITECTURES in given:
            return _parsed(given[_ARCHITECTURES])
        planned = self.lock_spec.architectures
        for cards in (rule.cards for rule in rules if rule.cards):
            served = tuple(one for one in planned if one.removesuffix("+PTX") in cards)
            if not served:
                raise Conflict(
                    f"{source.name} needs a card of capability {cards.in_words()}, and the plan is for "
                    f"{', '.join(planned)}. Plan for another with --card, or leave the package out."
                )
            planned = served
        return planned


def _parsed(text: str) -> tuple[str, ...]:
    words = tuple(text.replace(";", " ").split())
    if not words or not all(re.fullmatch(ARCHITECTURE, word) for word in words):
        raise BadInput(f'{_ARCHITECTURES} takes capabilities here, as in --build-env "{_ARCHITECTURES}=8.0 8.6+PTX".')
    return words


def _for_cuda(architectures: Sequence[str]) -> dict[str, str]:
    """Return the variables that make torch's builds, CMake's and others compile kernels where there is no card."""
    for_cmake = [f"{one}-real".replace("+PTX-real", "").replace(".", "") for one in architectures]
    return {
        _ARCHITECTURES: ";".join(architectures),
        "CUDAARCHS": ";".join(for_cmake),
        "FORCE_CUDA": "1",
        "ENVBUILD_CAPABILITY": ".".join(map(str, min(numbers(one)[:2] for one in architectures))),
    }
