"""The layer graph: which layers a lock's image has, in which order, and what each is built on and from.

`make`, the Dockerfile and `make --prefix` all follow this one description.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from envbuild.frameworks import profile
from envbuild.image.render import support_files, templates
from envbuild.image.render.roots import IN_IMAGE, Roots
from envbuild.image.render.sources import build_inputs, compile_notice, plain_build_inputs
from envbuild.image.render.workspace import HOME
from envbuild.model.application import WORKDIR
from envbuild.model.image_spec import EPOCH, Archive, BuildStep, Inputs, Layer, Text
from envbuild.model.lock import LOCK_IN_IMAGE, Code, LayerName, Lock, LockedFile, SourceBuild
from envbuild.model.lockfile import dumps

_INSTALLER_PROGRAMS = ("micromamba", "uv")
_SMALLEST_TOTAL_TO_GROUP = 2_000_000
_SMALLEST_WHEEL = {"large": 10_000_000, "medium": 1_000_000, "small": 0}
_GROUP_COUNT = {"large": 4, "medium": 4, "small": 8}

Batches = Mapping[str, Sequence[LockedFile]]
"""Lists of wheels, by the directory that holds each. One call of uv installs one list."""


def image_layers(lock: Lock, code: Code, install_order: Sequence[LockedFile], roots: Roots) -> tuple[Layer, ...]:
    """Return the layers of a lock's image from the bottom. `render` explains the arguments."""
    graph = _Graph(lock, code, install_order, roots)
    # An engine shares a layer only if all below it are the same too, so what is large and changes least comes first.
    return _present(
        *graph.stack,
        graph.apt,
        *graph.wheel_layers,
        graph.plain_sources,
        *map(graph.source_build, lock.builds),
        graph.triton,
        support_files.apptainer_layer() if lock.environment.gpu else None,
        Text("lock", LOCK_IN_IMAGE, dumps(lock)),
    )


@dataclass(frozen=True)
class _Graph:
    """Each property is a layer or a list of layers. A layer that the lock does not need is None."""

    lock: Lock
    code: Code
    install_order: Sequence[LockedFile]
    roots: Roots

    @cached_property
    def installers(self) -> Archive:
        programs = tuple(file for file in self._files("installers") if file.name in _INSTALLER_PROGRAMS)
        return Archive("installers", "installers", programs)

    @cached_property
    def unpacked_debian(self) -> Archive | None:
        return None if self.lock.base else Archive("debian", "debian", self._files("base"))

    @cached_property
    def base(self) -> BuildStep:
        debs = _below("debian", self._files("base"))
        if self.lock.base:
            script = self._script("debs", directory=debs and "debian", prepare=True)
            return self._system_step("base", (), debs, script, "What the environment needs from the system.")
        comment = (
            f"Debian {self.lock.environment.platform.debian_release}. debian.tar is the same packages merely unpacked: "
            "enough for dpkg to run and install them properly."
        )
        step = self._system_step("base", [self.unpacked_debian], debs, self._script("base"), comment)
        return replace(step, result="/")

    @cached_property
    def system(self) -> tuple[Layer, ...]:
        """CUDA and Debian. Steps use the image's own order, so that an engine with such an image has their layers."""
        cuda, cudnn = self._cuda_archive("cuda"), self._cuda_archive("cudnn")
        if not (cuda or cudnn):
            return (self.base,)
        wheels = tuple(file for file in (*self._files("cuda"), *self._files("cudnn")) if not file.take)
        links = Archive("cuda-links", "cuda-links", wheels, self._site_packages(IN_IMAGE.python)) if wheels else None
        layers = _present(cuda, cudnn, self.base, links)
        version = self.lock.environment.cuda or "libraries"
        comment = f"CUDA {version}, laid out under {self.roots.cuda}. The driver comes from the host."
        loader = self._system_step("loader", layers, {}, self._script("loader"), comment)
        return (*layers, replace(loader, result="/etc/ld.so.cache", location="/etc/ld.so.cache"))

    @cached_property
    def bootstrap(self) -> tuple[Layer, ...]:
        """The least that can install Python packages. Unpacked Debian is enough, so steps need not wait for dpkg."""
        return (self.unpacked_debian or self.base, self.installers)

    @cached_property
    def python(self) -> BuildStep:
        packages = self._files("python")
        inputs: Inputs = {f"conda/{file.path}": file for file in packages}
        inputs["conda/explicit.txt"] = "@EXPLICIT\n" + "".join(f"{self.roots.tmp}/{path}\n" for path in inputs)
        comment = (
            f"Python {self.lock.environment.python}, from conda-forge. Bytecode is compiled now, since only root could "
            "write it later.\ncompileall fails only on templates and Python 2 files, which nothing imports."
        )
        step = self._python_step("python", self.bootstrap, inputs, self._script("python"), comment)
        return replace(step, result=self.roots.python)

    @cached_property
    def framework(self) -> BuildStep:
        files = self._files("framework")
        ordered = [file for file in self.install_order if file in files]
        batches = {"wheels": [file for file in files if file not in ordered], **_one_per_batch("wheels", ordered)}
        tools = [file for file in self._files("installers") if file.name not in _INSTALLER_PROGRAMS]
        inputs = _below("wheels", tools) | _requirements(batches)
        profiles = [profile(framework.name) for framework in self.lock.environment.frameworks]
        if strip := [framework.strip for framework in profiles if framework.strip]:
            inputs |= _helper_script("strip_symbols.py")
        script = self._script("framework", directories=batches, strip=strip)
        comment = "The frameworks and their dependencies, gathered apart to become a layer of their own."
        step = self._python_step("framework", [*self.bootstrap, self.python], inputs, script, comment)
        return replace(step, only_unpacks=not strip and all(file.is_wheel for file in files))

    @cached_property
    def stack(self) -> tuple[Layer, ...]:
        """The layers below everything that the user adds."""
        return _present(*self.system, self.python, self.framework, self._cuda_archive("devel"))

    @cached_property
    def triton(self) -> BuildStep | None:
        if not (files := support_files.triton_files(self.lock)):
            return None
        script = self._script("triton", site_packages=self._site_packages(self.roots.staging))
        comment = "Helps Triton to find the host's driver, and to choose a ptxas that suits it."
        return self._python_step("triton", [*self.bootstrap, self.python], _prefixed("triton", files), script, comment)

    @cached_property
    def apt(self) -> BuildStep | None:
        return self._debs_step("apt", self._files("apt"), "Your Debian packages.")

    @cached_property
    def packages(self) -> list[LockedFile]:
        """The user's Python packages, except those that `source_build` builds."""
        built_apart = {build.name for build in self.lock.builds}
        return [file for file in self._files("packages") if file.name not in built_apart]

    @cached_property
    def wheel_layers(self) -> tuple[Layer, ...]:
        """The user's wheels in groups, then the wheels that share paths, then the metadata of replaced packages."""
        ordered = [file for file in self.install_order if file in self.packages]
        groups = _group_wheels([file for file in self.packages if file.is_wheel and file not in ordered])
        layers = {name: {name.replace("-", "/", 1): wheels} for name, wheels in groups.items()}
        if ordered:
            layers["packages-overlapping"] = _one_per_batch("packages/overlapping", ordered)
        parents = [*self.system, self.python, self.installers]
        comment = "Your Python packages"
        comment += ", in groups, so that a change to one leaves most as they are." if len(layers) > 1 else "."
        steps = []
        for name, batches in layers.items():
            script = self._script("wheels", directories=batches)
            step = self._python_step(name, parents, _requirements(batches), script, comment)
            steps.append(replace(step, only_unpacks=True))
        if metadata := support_files.replacement_metadata(self.lock):
            script = self._script("replaced", site_packages=self._site_packages(self.roots.staging))
            comment = "Placeholder metadata for the required packages that other packages replace."
            inputs = _prefixed("packages/replaced", metadata)
            steps.append(replace(self._python_step("packages-replaced", parents, {}, script, comment), inputs=inputs))
        return tuple(steps)

    @cached_property
    def plain_sources(self) -> BuildStep | None:
        """The source packages that need no build settings. They see all wheels, since a setup.py may import any."""
        sources = {f"sources/{file.name}": file for file in self.packages if not file.is_wheel}
        if not sources:
            return None
        # A lock that builds compiled sources in this step has the compiler's Debian packages among its builders.
        compiler = [file for file in self._files("builders") if file.path.endswith(".deb")]
        tools = [file for file in self._files("builders") if file not in compiler]
        inputs = _below("compiler", compiler) | _requirements({"builders": tools})
        for directory, source in sources.items():
            inputs |= _prefixed(directory, plain_build_inputs(source, self.roots))
        python_path = map(self._site_packages, (self.roots.build_tools, self.roots.staging))
        script = self._script(
            "sources", directories=sources, tools="builders", compiler=compiler, python_path=python_path, cuda=False
        )
        parents = [*self.stack, self.apt, *self.wheel_layers, self.installers]
        comment = "Your Python packages that have no wheel. The tools that build them stay in this stage."
        return replace(self._python_step("packages-sources", parents, inputs, script, comment), builds_sources=True)

    @cached_property
    def gcc(self) -> BuildStep | None:
        debs = [file for file in self._files("toolchain") if not file.take and not file.is_wheel]
        return self._debs_step("gcc", debs, "The compiler, which stays out of the image.")

    @cached_property
    def cuda_toolchain(self) -> Archive | None:
        parts = tuple(file for file in self._files("toolchain") if file.take)
        return Archive("toolchain", "cuda", parts) if parts else None

    def source_build(self, build: SourceBuild) -> BuildStep:
        """Return the step that builds one package on the framework alone, so that other projects can reuse it."""
        directory, has_cuda_code = f"builds/{build.name}", bool(build.architectures)
        locked = {file.name: file for file in self._files("packages")}
        source = self.code.get(build.name) if build.directory else locked[build.name]
        tools = [file for file in self._files("toolchain") if file.filename in build.tools]
        inputs = _prefixed(directory, build_inputs(build, source, self.roots))
        inputs |= _requirements({f"{directory}/tools": tools})
        script = self._script(
            "sources",
            directories=[directory],
            tools=f"{directory}/tools",
            compiler=(),
            python_path=[self._site_packages(self.roots.build_tools)],
            cuda=has_cuda_code or bool(self._files("devel")),
        )
        parents = [*self.stack, self.installers, self.gcc, self.cuda_toolchain if has_cuda_code else None]
        target = f" for capability {', '.join(build.architectures)}" if has_cuda_code else ""
        comment = f"{build.name}, built from source{target}."
        return replace(
            self._python_step(f"source-{build.name}", parents, inputs, script, comment),
            compiles=True,
            builds_sources=True,
            notice=compile_notice(build),
            cache_directory=f"{directory}/compile-cache" if build.directory else None,
        )

    def _files(self, layer: LayerName) -> tuple[LockedFile, ...]:
        return self.lock.layers.get(layer, ())

    def _cuda_archive(self, layer: LayerName) -> Archive | None:
        return Archive(layer, "cuda", self._files(layer)) if self._files(layer) else None

    def _debs_step(self, name: str, debs: Sequence[LockedFile], comment: str) -> BuildStep | None:
        script = self._script("debs", directory=name, prepare=False)
        return self._system_step(name, self.system, _below(name, debs), script, comment) if debs else None

    def _system_step(
        self, name: str, parents: Iterable[Layer | None], inputs: Inputs, script: str, comment: str
    ) -> BuildStep:
        """Return a step whose staging directory is laid over the root of the image."""
        return BuildStep(
            name=name,
            parents=_present(*parents),
            base_image=self.lock.base.digest if self.lock.base else None,
            inputs=inputs,
            script=script,
            result=self.roots.staging,
            location="/",
            comment=comment,
        )

    def _python_step(
        self, name: str, parents: Iterable[Layer | None], inputs: Inputs, script: str, comment: str
    ) -> BuildStep:
        """Return a step whose staging directory is laid over the Python prefix."""
        if self._has_unstable_bytecode:
            inputs = inputs | _helper_script("stable_bytecode.py")
        return replace(self._system_step(name, parents, inputs, script, comment), location=self.roots.python)

    @property
    def _has_unstable_bytecode(self) -> bool:
        return int(self.lock.environment.python.partition(".")[2]) < 11

    def _script(self, name: str, **values: object) -> str:
        values |= {"roots": self.roots, "epoch": EPOCH, "home": HOME, "workdir": WORKDIR}
        return templates.fill(f"steps/{name}.sh", values | {"stabilize": self._has_unstable_bytecode}).strip()

    def _site_packages(self, prefix: str) -> str:
        return f"{prefix}/lib/python{self.lock.environment.python}/site-packages"


def _group_wheels(wheels: Sequence[LockedFile]) -> dict[str, Sequence[LockedFile]]:
    """Divide wheels among layers, so that changing one wheel reinstalls few others. Return them by layer name.

    A wheel's group depends only on its own name and size. Large wheels come first, since an engine unpacks every layer
    above a changed layer again.
    """
    if sum(wheel.size for wheel in wheels) < _SMALLEST_TOTAL_TO_GROUP:
        return {"packages": wheels} if wheels else {}
    groups: dict[str, list[LockedFile]] = defaultdict(list)
    for wheel in wheels:
        size = next(name for name, smallest in _SMALLEST_WHEEL.items() if wheel.size >= smallest)
        groups[f"packages-{size}-{zlib.crc32(wheel.name.encode()) % _GROUP_COUNT[size] + 1}"].append(wheel)
    return dict(sorted(groups.items()))  # large, medium and small are in alphabetical order


def _present(*layers: Layer | None) -> tuple[Layer, ...]:
    return tuple(layer for layer in layers if layer)


def _helper_script(name: str) -> Inputs:
    return {f"scripts/{name}": templates.read(f"steps/{name}")}


def _prefixed(directory: str, inputs: Mapping[str, str | LockedFile]) -> Inputs:
    return {f"{directory}/{path}": entry for path, entry in inputs.items()}


def _below(directory: str, files: Iterable[LockedFile]) -> Inputs:
    return {f"{directory}/{file.filename}": file for file in files}


def _one_per_batch(directory: str, wheels: Sequence[LockedFile]) -> dict[str, Sequence[LockedFile]]:
    return {f"{directory}/{number}": [wheel] for number, wheel in enumerate(wheels, start=1)}


def _requirements(batches: Batches) -> Inputs:
    """Return the files of each batch, with a requirements.txt that pins their hashes."""
    inputs: Inputs = {}
    for directory, files in batches.items():
        listing = "".join(f"{file.name}=={file.version} --hash=sha256:{file.sha256}\n" for file in files)
        inputs |= _below(directory, files) | {f"{directory}/requirements.txt": listing}
    return inputs
