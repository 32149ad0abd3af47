"""The sentences that explain a plan to the user: the reason for each choice, and the warnings."""

from collections.abc import Iterable, Iterator

from envbuild.errors import Topic
from envbuild.matrix import Matrix
from envbuild.matrix.compatibility import driver_floor, named
from envbuild.matrix.flaws import flaw_warnings
from envbuild.matrix.gpus import describe
from envbuild.matrix.versions import major, minor, numbers, reaches
from envbuild.model.environment import GpuSupport
from envbuild.model.location import some_of
from envbuild.model.lock_spec import SHELL_TOOLS, LockSpec
from envbuild.model.machine import Machine
from envbuild.model.plan import Reason
from envbuild.model.request import Request
from envbuild.resolver.alternatives import requests_with_nvcc
from envbuild.resolver.candidates import CUTOFF_DELAY, Candidate, shared_pythons
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import fit_gpu
from envbuild.resolver.lock_spec import bounds
from envbuild.resolver.stacks import CudaStack, default_cuda, describe_needs
from envbuild.resolver.toolchain import devel_version, ptxas_version, toolchain_for
from envbuild.resolver.user_packages import added_cudnn, parse_requirement, supplied

_MAX_NAMES_SHOWN = 8
_ORIGINS = {"conda-forge": "conda-forge", "pypi": "NVIDIA's wheels", "nvidia-cuda": "NVIDIA's apt repository"}
_UNTESTED_SOURCE = "envbuild's support for that source was tested against a local server, never the real one."


def why(matrix: Matrix, request: Request, *, machine: Machine, choice: Choice, lock_spec: LockSpec) -> list[Reason]:
    """Return the reasons for the chosen releases, CUDA, hardware support, Python, packages and base image."""
    releases = [text for release in choice.releases for text in _release(request, choice, release)]
    if choice.first_rejection and len(choice.releases) == 1:
        releases.append(f"The first choice was rejected: {choice.first_rejection}.")
    topics: dict[Topic, Iterable[str]] = {"release": releases}
    if choice.stack and lock_spec.environment.gpu:
        topics["cuda"] = _stack(matrix, request, choice, choice.stack)
        topics["hardware"] = _hardware(
            matrix, machine, choice=choice, stack=choice.stack, gpu=lock_spec.environment.gpu
        )
    else:
        topics["cuda"] = ["No CUDA: the image is for the CPU. For a GPU image, use --gpu."]
    topics["python"] = [_python(request, choice)]
    topics["packages"] = _packages(matrix, request, choice, lock_spec)
    if lock_spec.base:
        topics["base"] = [
            f"Base image {lock_spec.base}: as requested, instead of Debian {request.platform.debian_release}."
        ]
    return [Reason(topic, text) for topic, texts in topics.items() for text in texts]


def _python(request: Request, choice: Choice) -> str:
    pythons = shared_pythons(choice.releases)
    supported = f"wheels exist for {pythons[0]} to {pythons[-1]}"
    if request.python:
        reason = "as requested"
    elif choice.python != pythons[-1]:
        reason = "the newest version on which the framework's compiler runs"
    else:
        reason = "the newest supported version"
    return f"Python {choice.python}: {reason}{f' ({supported})' if len(pythons) > 1 else ''}."


def _packages(matrix: Matrix, request: Request, choice: Choice, lock_spec: LockSpec) -> Iterator[str]:
    latest = max(choice.releases, key=lambda release: release.as_of)
    if request.as_of:
        yield f"Python packages as of {lock_spec.as_of}: as requested."
    elif latest.framework.toolkit:
        yield f"Python packages as of {lock_spec.as_of}: the cutoff date of the newest known framework."
    elif latest.as_of == latest.released + CUTOFF_DELAY:
        yield f"Python packages as of {lock_spec.as_of}: {CUTOFF_DELAY.days} days after {latest} was released."
    else:
        yield f"Python packages as of {lock_spec.as_of}: until then, some dependencies of {latest} had no wheels."
    yield from dict.fromkeys(
        f"{package}{bound}: {reason}." for package, bound, reason in bounds(request, choice) if reason
    )

    if packages := lock_spec.user_packages.packages:
        names = [parse_requirement(text).name or text.rpartition("/")[2] for text in packages]
        yield f"Your packages, as of that date unless pinned: {some_of(names, _MAX_NAMES_SHOWN)}."
    if request.user_packages.apt:
        yield f"Added from Debian: {', '.join(request.user_packages.apt)}."
    if request.options.tools:
        yield f"Command-line tools from Debian: {', '.join(SHELL_TOOLS)}."
    if request.options.devel:
        *others, last = lock_spec.toolchain.debian if lock_spec.toolchain else matrix.build_tools
        tools = f"{', '.join(others)} and {last}" if others else last
        if version := devel_version(matrix, choice):
            tools += f"; {'nvcc and the headers' if lock_spec.toolchain else 'the runtime headers'} of CUDA {version}"
        yield f"For building extensions: {tools}."


def _release(request: Request, choice: Choice, release: Candidate) -> Iterator[str]:
    versions = release.spec.versions
    if release.spec not in request.specs:
        front = next(other for other in choice.releases if other.runs_on)
        yield f"{release}: added as the back end for {front}, since you named none."
    elif versions in (f"=={release.version}", f"=={release.version}.*"):
        yield f"{release}: as requested."
    elif versions == f"=={minor(release.version)}.*":
        yield f"{release}: the best compatible patch release of {minor(release.version)}."
    else:
        within = f" in {versions}" if versions else ""
        if len(choice.releases) == 1 or release.release is release.framework.releases[-1]:
            yield f"{release}: the newest compatible release{within}."
        else:
            yield f"{release}: the compatible release{within} that is closest in date to the other frameworks."
    for rule in release.framework.rules:
        if rule.avoid and minor(rule.versions.low) == minor(release.version) and release.version not in rule.versions:
            yield f"{release.framework.title} {rule.versions.in_words()} is avoided: {rule.avoid}."
    for name, version in release.companions.items():
        yield f"{name} {version}: the version that matches {release}."
    if release.runs_on and choice.backend:
        yield f"{release} runs on {release.matrix.frameworks[choice.backend].title}."


def _stack(matrix: Matrix, request: Request, choice: Choice, stack: CudaStack) -> Iterator[str]:
    users = [(release, choice.builds[release.name]) for release in choice.releases if release.builds]
    other = "the cuDNN inside the wheel" if any(build.own_cudnn for _, build in users) else "no cuDNN"
    subject = f"CUDA {stack.cuda} and cuDNN {stack.cudnn}" if stack.cudnn else f"CUDA {stack.cuda}, with {other}"
    if stack.packages and not any(build.brings for _, build in users):
        origin = _ORIGINS.get(stack.packages[0].origin, stack.packages[0].origin)
        requirements = "; ".join(
            f"{user} {describe_needs(matrix, build)}" for user, build in users if not user.framework.toolkit
        )
        yield f"{subject}: {requirements or 'the toolkit alone, with no framework'}. CUDA comes from {origin}."
        built_with = default_cuda([build for _, build in users])
        if stack.cuda != built_with:
            reason = "as requested" if request.cuda else "the nearest version that supports the GPU and driver"
            yield f"CUDA {stack.cuda} instead of {built_with}: {reason}."
    else:
        release, build = next(user for user in users if user[1].brings)
        origin = f"{release}+{build.index}, from PyTorch's index" if build.index else f"PyPI's build of {release}"
        yield f"{subject}: bundled with {origin}."
        for other_release, other_build in users:
            if other_build is not build and stack.packages:
                yield f"{other_release} cannot load the bundled libraries, so it gets its own CUDA {stack.cuda}."
            elif other_build is not build:
                nccl = ", including NCCL" if any("nccl" in wheel for wheel in other_build.wheels) else ""
                yield f"{other_release} shares those libraries{nccl}: it {describe_needs(matrix, other_build)}."
    if choice.runs_nvcc and (toolchain := toolchain_for(matrix, choice)):
        cxx = toolchain.variables.get("CXX", "g++")
        yield f"nvcc {toolchain.nvcc} and {cxx} stay in the image: kernels are compiled on first use."
    for release, build in users:
        if build.package:
            yield f"{build.package} is the build of {release} for that CUDA version."
        if build.caveat:
            yield f"A caveat for {release} on CUDA {stack.cuda}: {build.caveat}."
    if choice.needs("compiler"):
        user = "tools such as Numba need" if choice.is_toolkit else "XLA needs"
        yield f"ptxas and libdevice from CUDA {ptxas_version(matrix, choice, stack)}: {user} them to compile kernels."


def _hardware(matrix: Matrix, machine: Machine, *, choice: Choice, stack: CudaStack, gpu: GpuSupport) -> Iterator[str]:
    for model in {model.name: model for model in machine.gpus}.values():
        native = fit_gpu(matrix, list(choice.builds.values()), stack, model.capability or "") == "native"
        how = "with precompiled machine code" if native else "through PTX, which the driver compiles on first use"
        yield f"Supports {named(model)} {how}."
    if not machine.gpus:
        by_ptx = f", and also {describe(matrix, gpu.jit)} by compiling PTX" if gpu.jit else ""
        supported = describe(matrix, gpu.native) or "no GPU with machine code"
        yield f"No GPU was specified. The image supports {supported}{by_ptx}."
    floor = driver_floor(matrix, stack.cuda, windows=machine.wsl, own=choice.uses_ptx)
    if not machine.driver:
        toolkit_driver = driver_floor(matrix, stack.cuda, own=True)
        may_need_more = gpu.jit and not machine.gpus and toolkit_driver != floor
        for_ptx = f" ({toolkit_driver} to compile PTX)" if may_need_more else ""
        yield f"Needs NVIDIA driver {floor} or later{for_ptx}."
    elif reaches(machine.driver, driver_floor(matrix, stack.cuda, windows=machine.wsl, own=True)):
        yield f"Driver {machine.driver} is new enough: CUDA {stack.cuda} needs {floor} or later."
    else:
        yield (
            f"Driver {machine.driver} is older than CUDA {stack.cuda}, but will work: "
            f"every CUDA {major(stack.cuda)}.x runs on driver {floor} or later."
        )


def warnings(matrix: Matrix, request: Request, machine: Machine, choice: Choice) -> Iterator[str]:
    """Yield a warning for each way in which the environment may not work as the user expects."""
    listed = set(request.user_packages.packages).difference(added_cudnn(request.user_packages, choice.stack))
    if replaced := [text for text in supplied(request.user_packages, choice.releases) if text in listed]:
        yield f"Ignoring {', '.join(replaced)}, because envbuild installs the versions that the frameworks need."
    for release in choice.releases:
        if request.as_of and release.released > request.as_of:
            yield (
                f"{release} was released on {release.released}, after the --as-of date. "
                "Its dependencies may not be found."
            )
        yield from (f"{release} is best avoided: {rule.avoid}." for rule in release.rules if rule.avoid and release.gpu)
        if not release.compiles_on(choice.python):
            yield f"{release} cannot compile models on Python {choice.python}. For that, use an earlier --python."
        if (build := choice.builds.get(release.name)) and build.assumed:
            yield (
                f"The {build.index} build of {release} is known only from users' reports, "
                "so its cuDNN version is assumed."
            )
    if choice.stack:
        yield from _hardware_warnings(matrix, machine, choice, choice.stack)
    if request.options.devel and choice.stack and not toolchain_for(matrix, choice):
        yield _no_nvcc(matrix, request, machine, choice)
    if choice.missing:
        yield f"This plan cannot be built: it also needs {choice.missing}."
    elif choice.from_nvidia:
        yield f"CUDA comes from NVIDIA's apt repositories. {_UNTESTED_SOURCE}"
    if choice.pytorch_build:
        yield f"The {choice.pytorch_build} build comes from PyTorch's own index. {_UNTESTED_SOURCE}"


def _no_nvcc(matrix: Matrix, request: Request, machine: Machine, choice: Choice) -> str:
    assert choice.stack
    text = (
        f"envbuild has no source of nvcc for CUDA {choice.stack.cuda}, so .cu files cannot be compiled: "
        f"--devel adds only a C++ compiler{' and headers' if devel_version(matrix, choice) else ''}."
    )
    # Name only what differs, so that the advice also applies to a request that comes from files.
    nearest = []
    for other in requests_with_nvcc(matrix, request, machine):
        words = [word for spec in other.specs for word in spec.words(spec.framework)]
        if other.cuda != request.cuda:
            words.append(f"with --cuda {other.cuda}" if other.cuda else "without --cuda")
        if other.python != request.python:
            words.append("on another Python")
        nearest.append(" ".join(words))
    return f"{text} To get nvcc, use {', or '.join(nearest)}." if nearest else text


def _hardware_warnings(matrix: Matrix, machine: Machine, choice: Choice, stack: CudaStack) -> Iterator[str]:
    builds = list(choice.builds.values())
    ptxas = ptxas_version(matrix, choice, stack) if choice.runs_xla else None
    yield from flaw_warnings(matrix, stack.cuda, ptxas, machine.gpus)
    compilers = {}
    if any(build.brings or not (build.code or build.runs_nvcc) for build in builds):
        compilers["NVRTC"] = stack.cuda
    toolkit_driver = driver_floor(matrix, stack.cuda, windows=machine.wsl, own=True)
    if choice.is_toolkit and machine.driver and not reaches(machine.driver, toolkit_driver):
        yield (
            f"Driver {machine.driver} runs precompiled code from CUDA {stack.cuda}, but cannot compile its PTX, which "
            f"Numba and PyCUDA can produce. For those, use an earlier CUDA or driver {major(toolkit_driver)}."
        )
    if ptxas:
        compilers["ptxas"] = ptxas
        if machine.driver and not reaches(machine.driver, floor := driver_floor(matrix, ptxas, windows=machine.wsl)):
            yield f"XLA needs driver {floor} or later to load what ptxas {ptxas} compiles. Training without XLA works."
    for model in {model.name: model for model in machine.gpus}.values():
        capability = model.capability or ""
        if fit_gpu(matrix, builds, stack, capability) == "jit":
            yield (
                f"There is no machine code for {named(model)}. The driver compiles PTX on first use, which can take "
                "over 30 minutes. To compile only once, keep ~/.nv between runs and set CUDA_CACHE_MAXSIZE=4294967296."
            )
        architecture = matrix.hardware.architecture_of(capability)
        first = architecture.capabilities[capability] if architecture else None
        for compiler, version in compilers.items():
            if first is None or not reaches(version, first):
                yield (
                    f"The {compiler} of CUDA {version} does not support {named(model)}. Precompiled kernels run, but "
                    "code that is compiled at run time, such as TorchScript's fused kernels, can fail."
                )
        if machine.driver and architecture:
            branch, last = major(machine.driver), architecture.last_driver
            if last and numbers(branch)[0] > numbers(last)[0] + 4:  # one driver branch spans five numbers on Windows
                yield f"Driver {machine.driver} is too new for {named(model)}, which needs {last} or earlier."
            toolkit = next((toolkit for toolkit in matrix.cuda.toolkits if toolkit.version == first), None)
            if toolkit and matrix.cuda.major_of(toolkit.version) and not reaches(branch, major(toolkit.driver)):
                yield (
                    f"Driver {machine.driver} is too old for {named(model)}, "
                    f"which was introduced with driver {major(toolkit.driver)}."
                )
