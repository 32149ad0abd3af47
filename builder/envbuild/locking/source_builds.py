"""Plans how each source package is built: with which tools and variables, and for which GPU architectures."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput, Conflict, NoToolchain
from envbuild.locking.layers import Placements, in_layer
from envbuild.locking.names import framework_distributions, parse_requirement
from envbuild.locking.pypi.facts import MatrixFacts
from envbuild.matrix.code import narrowed
from envbuild.matrix.packages import SourceRule
from envbuild.matrix.versions import major, numbers
from envbuild.model.lock import ARCHITECTURE, UNNAMED, LayerName, LockedFile, SourceBuild
from envbuild.model.lock_spec import BuildNeeds, LockSpec

_NEVER_SHARED = {"setuptools", "wheel"}
"""The tools that a build always gets its own copy of, even if the image has them."""
_SETUPTOOLS_WITH_DEPENDENCIES = "setuptools[core]"
"""Without this extra, setuptools 71 and later use the image's `packaging`, and fail if that copy is old."""
_ALWAYS_SHARED = {"numpy", "scipy"}
"""The packages that a build takes from the image, because extensions depend on their binary interfaces."""
_ARCH_LIST = "TORCH_CUDA_ARCH_LIST"


@dataclass(frozen=True)
class SourceToBuild:
    """A package that must be built from source. Only a local package has a `directory`."""

    name: str
    needs: BuildNeeds
    directory: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class BuildPlanner:
    """Plans the source builds of one lock."""

    lock_spec: LockSpec
    facts: MatrixFacts
    framework_files: Sequence[LockedFile]
    """The frameworks and their dependencies, which are installed during every build."""
    user_files: Sequence[LockedFile]
    """The user's packages. A build gets only the packages that it requires or imports."""
    lock_tools: Callable[[LayerName, Sequence[str]], list[LockedFile]]
    """Chooses the files that satisfy some requirements, for a layer of build tools."""

    def plan(self, sources: Sequence[SourceToBuild]) -> tuple[list[SourceBuild], Placements]:
        """Return the builds that get a layer of their own, and the Python build tools for all the sources."""
        planned = [self._plan(source) for source in sources if self._needs_own_layer(source)]
        self._check_some_gpu_remains([build for build, _ in planned if build.architectures])
        placements = in_layer("toolchain", dict.fromkeys(file for _, tools in planned for file in tools))
        if plain := [source for source in sources if not self._needs_own_layer(source)]:
            installed = {file.name for file in (*self.framework_files, *self.user_files)}
            requirements = [text for source in plain for text in source.needs.requires]
            placements += in_layer("builders", self._lock("builders", requirements, installed))
        return sorted((build for build, _ in planned), key=lambda build: build.name), placements

    def _needs_own_layer(self, source: SourceToBuild) -> bool:
        """Return False for ordinary pure Python, which builds quickly and shares the layer of the user's packages."""
        is_special = source.directory or self.lock_spec.user_packages.build_variables or self._old_tools(source.needs)
        return source.needs.language != "python" or bool(is_special)

    def _old_tools(self, needs: BuildNeeds) -> tuple[str, ...]:
        """Return a build's upper bounds on setuptools and wheel. Python 3.12 cannot run those old versions."""
        return needs.old_tools if numbers(self.lock_spec.environment.python)[:2] < (3, 12) else ()

    def _plan(self, source: SourceToBuild) -> tuple[SourceBuild, list[LockedFile]]:
        spec = self.lock_spec
        rules, user_variables = self.facts.source_rules(source.name), dict(spec.user_packages.build_variables)
        tools = self._tools(source.needs, [text for rule in rules for text in rule.tools])
        is_cuda = source.needs.language == "cuda" and spec.environment.gpu and user_variables.get("FORCE_CUDA") != "0"
        architectures = self._architectures(source, rules, user_variables) if is_cuda else ()

        variables = _cuda_variables(architectures) if architectures else {}
        majors = ";".join(dict.fromkeys(f"{major(architecture)}0" for architecture in architectures))
        for rule in rules:
            if architectures or not rule.cards:
                variables |= {name: value.format(majors=majors) for name, value in rule.variables.items()}
        build = SourceBuild(
            source.name,
            tuple(sorted(file.filename for file in tools)),
            variables=variables | user_variables,
            compiler=spec.toolchain.variables if spec.toolchain and (architectures or spec.has_devel) else {},
            architectures=architectures,
            directory=source.directory,
        )
        return build, tools

    def _tools(self, needs: BuildNeeds, extra_requirements: Sequence[str]) -> list[LockedFile]:
        """Return a build's tools. Any user package that the build requires or imports has its run-time version."""
        providers = {canonicalize_name(module): text for module, text in self.facts.matrix.packages.providers.items()}
        imported = [text for module, text in providers.items() if module in needs.imports]
        names = [parse_requirement(text).name for text in (*imported, *needs.requires)]
        wanted = {"numpy", *needs.imports, *names} - _NEVER_SHARED
        shared = {f.name: f.version for f in self.user_files if f.name in wanted and f.is_wheel and not f.url}
        declared = [text for text in needs.requires if parse_requirement(text).name not in shared]
        pins = [f"{name}=={version}" for name, version in shared.items()]
        requirements = [*declared, *extra_requirements, *self._old_tools(needs), *pins]
        return self._lock("toolchain", requirements, {file.name for file in self.framework_files})

    def _lock(self, layer: LayerName, requirements: Sequence[str], installed: set[str]) -> list[LockedFile]:
        """Lock build tools, leaving out numpy and the frameworks, so that builds use the image's own copies."""
        satisfied = {*(installed - _NEVER_SHARED), "oldest-supported-numpy"}
        wanted = [text for text in dict.fromkeys(requirements) if parse_requirement(text).name not in satisfied]
        defaults = [*self.lock_spec.installers.build_requirements, _SETUPTOOLS_WITH_DEPENDENCIES]
        files = self.lock_tools(layer, [*defaults, *wanted])
        shared = installed & (_ALWAYS_SHARED | framework_distributions())
        return [file for file in files if file.name not in shared and not file.name.startswith("nvidia-")]

    def _architectures(
        self, source: SourceToBuild, rules: Sequence[SourceRule], user_variables: dict[str, str]
    ) -> tuple[str, ...]:
        """Return the GPU architectures to compile a CUDA package for."""
        environment = self.lock_spec.environment
        if not self.lock_spec.toolchain:
            name = source.url if source.name == UNNAMED else source.name
            raise NoToolchain(
                f"{name} contains CUDA source code, but envbuild has no nvcc for {environment.title} on CUDA "
                f"{environment.cuda}. If the package works without its GPU kernels, add --build-env FORCE_CUDA=0."
            )
        if _ARCH_LIST in user_variables:
            return _parse_arch_list(user_variables[_ARCH_LIST])
        planned = self.lock_spec.architectures
        for capabilities in (rule.cards for rule in rules if rule.cards):
            supported = tuple(target for target in planned if target.removesuffix("+PTX") in capabilities)
            if not supported:
                raise Conflict(
                    f"{source.name} needs a GPU of compute capability {capabilities.in_words()}, but the image is for "
                    f"{', '.join(planned)}. Choose another GPU with --card, or leave the package out."
                )
            planned = supported
        return planned

    def _check_some_gpu_remains(self, builds: Sequence[SourceBuild]) -> None:
        environment = self.lock_spec.environment
        remaining = narrowed(environment, builds).gpu
        if builds and environment.gpu and remaining and not (remaining.native or remaining.jit):
            raise Conflict(
                f"{builds[0].name} would be compiled for {' '.join(builds[0].architectures)}, which runs on none of "
                f"the GPUs that {environment.title} supports ({', '.join(environment.gpu.native)}). "
                f"Change {_ARCH_LIST}, or leave it out and name your GPU with --card."
            )


def _parse_arch_list(text: str) -> tuple[str, ...]:
    architectures = tuple(text.replace(";", " ").split())
    if not architectures or not all(re.fullmatch(ARCHITECTURE, architecture) for architecture in architectures):
        raise BadInput(f'{_ARCH_LIST} must list compute capabilities, as in --build-env "{_ARCH_LIST}=8.0 8.6+PTX".')
    return architectures


def _cuda_variables(architectures: Sequence[str]) -> dict[str, str]:
    """Return the environment variables that make PyTorch extensions and CMake compile CUDA code without a GPU."""
    for_cmake = [f"{target}-real".replace("+PTX-real", "").replace(".", "") for target in architectures]
    return {
        _ARCH_LIST: ";".join(architectures),
        "CUDAARCHS": ";".join(for_cmake),
        "FORCE_CUDA": "1",
        "ENVBUILD_CAPABILITY": ".".join(map(str, min(numbers(target)[:2] for target in architectures))),
    }
