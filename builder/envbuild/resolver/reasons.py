"""A plan's reasons and warnings, in words."""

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
from envbuild.resolver.candidates import ERA, Candidate, shared_pythons
from envbuild.resolver.choice import Choice
from envbuild.resolver.fit import fit_gpu
from envbuild.resolver.lock_spec import bounds
from envbuild.resolver.stacks import CudaStack, needs, usual_cuda
from envbuild.resolver.toolchain import kit_version, ptxas_version, toolchain_for
from envbuild.resolver.user_packages import added_cudnn, parse_requirement, supplied

_SHOWN = 8
_ORIGINS = {"conda-forge": "conda-forge", "pypi": "NVIDIA's wheels", "nvidia-cuda": "NVIDIA's apt repository"}
_STAND_IN = "were tested against a local server of the same layout, never the real source"


def why(matrix: Matrix, request: Request, *, machine: Machine, choice: Choice, lock_spec: LockSpec) -> list[Reason]:
    releases = [text for release in choice.releases for text in _release(request, choice, release)]
    if choice.passed_over and len(choice.releases) == 1:
        releases.append(f"Passed over: {choice.passed_over}.")
    topics: dict[Topic, Iterable[str]] = {"release": releases}
    if choice.stack and lock_spec.environment.gpu:
        topics["cuda"] = _stack(matrix, request, choice, choice.stack)
        topics["hardware"] = _hardware(
            matrix, machine, choice=choice, stack=choice.stack, gpu=lock_spec.environment.gpu
        )
    else:
        topics["cuda"] = ["No CUDA: the request is for the CPU; --gpu asks for a GPU image."]
    topics["python"] = [_python(request, choice)]
    topics["packages"] = _packages(matrix, request, choice, lock_spec)
    if lock_spec.base:
        topics["base"] = [f"Base image {lock_spec.base}: as asked, in place of Debian 12."]
    return [Reason(topic, text) for topic, texts in topics.items() for text in texts]


def _python(request: Request, choice: Choice) -> str:
    pythons = shared_pythons(choice.releases)
    others = f" ({pythons[0]} to {pythons[-1]})" if len(pythons) > 1 else ""
    which = "as asked, among those" if request.python else "the newest"
    compiler = "" if request.python or choice.python == pythons[-1] else " on which the framework's compiler runs"
    return f"Python {choice.python}: {which} with wheels{others}{compiler}."


def _packages(matrix: Matrix, request: Request, choice: Choice, lock_spec: LockSpec) -> Iterator[str]:
    latest = max(choice.releases, key=lambda release: release.as_of)
    if request.as_of:
        yield f"Python packages as of {lock_spec.as_of}: as asked."
    elif latest.framework.toolkit:
        yield f"Python packages as of {lock_spec.as_of}: those of the newest release that the matrix knows."
    elif latest.as_of == latest.release.date + ERA:
        yield f"Python packages as of {lock_spec.as_of}: {ERA.days} days after {latest} was uploaded."
    else:
        yield f"Python packages as of {lock_spec.as_of}: earlier, not all that {latest} needs had wheels."
    yield from dict.fromkeys(
        f"{package}{bound}: {reason}." for package, bound, reason in bounds(request, choice) if reason
    )

    if packages := lock_spec.user_packages.packages:
        names = [parse_requirement(text).name or text.rpartition("/")[2] for text in packages]
        yield f"Added above the framework, and of its time unless pinned: {some_of(names, _SHOWN)}."
    if request.user_packages.apt:
        yield f"Added from Debian: {', '.join(request.user_packages.apt)}."
    if request.options.tools:
        yield f"For the shell, from Debian: {', '.join(SHELL_TOOLS)}."
    if request.options.devel:
        *others, last = lock_spec.toolchain.debian if lock_spec.toolchain else matrix.build_tools
        tools = f"{', '.join(others)} and {last}" if others else last
        if version := kit_version(matrix, choice):
            tools += f"; {'nvcc and the headers' if lock_spec.toolchain else 'the runtime headers'} of CUDA {version}"
        yield f"For building extensions: {tools}."


def _release(request: Request, choice: Choice, release: Candidate) -> Iterator[str]:
    versions = release.spec.versions
    if release.spec not in request.specs:
        front = next(other for other in choice.releases if other.runs_on)
        yield f"{release}: a back end for {front}, since the request names none."
    elif versions in (f"=={release.version}", f"=={release.version}.*"):
        yield f"{release}: as asked."
    elif versions == f"=={minor(release.version)}.*":
        yield f"{release}: the best patch of {minor(release.version)} that fits."
    else:
        within = f" in {versions}" if versions else ""
        if len(choice.releases) == 1 or release.release is release.framework.releases[-1]:
            yield f"{release}: the newest release{within} that fits."
        else:
            yield f"{release}: the release{within} that suits the other frameworks and is nearest to their time."
    for rule in release.framework.rules:
        if rule.avoid and minor(rule.versions.low) == minor(release.version) and release.version not in rule.versions:
            yield f"Not {rule.versions.in_words()}: {rule.avoid}."
    for name, version in release.companions.items():
        yield f"{name} {version}: the one that goes with {release}."
    if release.runs_on and choice.backend:
        yield f"{release} runs on {release.matrix.frameworks[choice.backend].title}."


def _stack(matrix: Matrix, request: Request, choice: Choice, stack: CudaStack) -> Iterator[str]:
    users = [(release, choice.builds[release.name]) for release in choice.releases if release.builds]
    other = "the cuDNN inside the wheel" if any(build.own_cudnn for _, build in users) else "no cuDNN"
    subject = f"CUDA {stack.cuda} and cuDNN {stack.cudnn}" if stack.cudnn else f"CUDA {stack.cuda}, with {other}"
    if stack.packages and not any(build.brings for _, build in users):
        origin = _ORIGINS.get(stack.packages[0].origin, stack.packages[0].origin)
        sides = "; ".join(f"{one} {needs(matrix, build)}" for one, build in users if not one.framework.toolkit)
        yield f"{subject}: {sides or 'the toolkit alone, with no framework'}. CUDA comes from {origin}."
        built_with = usual_cuda([build for _, build in users])
        if stack.cuda != built_with:
            reason = "as asked" if request.cuda else "the nearest that suits the card and driver"
            yield f"CUDA {stack.cuda} in place of {built_with}: {reason}."
    else:
        release, build = next(user for user in users if user[1].brings)
        origin = f"{release}+{build.index}, from PyTorch's index" if build.index else f"PyPI's build of {release}"
        yield f"{subject}: they come with {origin}."
        for guest, guest_build in users:
            if guest_build is not build and stack.packages:
                yield f"{guest} cannot reach those, and gets the libraries of CUDA {stack.cuda} beside them."
            elif guest_build is not build:
                nccl = ", and NCCL too" if guest_build.wheels or not guest.framework.secondary else ""
                yield f"{guest} shares them{nccl}: it {needs(matrix, guest_build)}."
    if choice.runs_nvcc and (toolchain := toolchain_for(matrix, choice)):
        cxx = toolchain.variables.get("CXX", "g++")
        yield f"nvcc {toolchain.nvcc} and {cxx} stay in the image: kernels are compiled on first use."
    for release, build in users:
        if build.package:
            yield f"{build.package} is the build of {release} for that CUDA."
        if build.caveat:
            yield f"What CUDA {stack.cuda} changes for {release}: {build.caveat}."
    if choice.needs("compiler"):
        user = "Numba, for one," if choice.is_toolkit else "XLA"
        yield f"ptxas and libdevice from CUDA {ptxas_version(matrix, choice, stack)}: {user} compiles with them."


def _hardware(matrix: Matrix, machine: Machine, *, choice: Choice, stack: CudaStack, gpu: GpuSupport) -> Iterator[str]:
    for card in {card.name: card for card in machine.gpus}.values():
        native = fit_gpu(matrix, list(choice.builds.values()), stack, card.capability or "") == "native"
        yield f"Fits {named(card)}: {'it runs machine code' if native else 'the driver compiles PTX for it'}."
    if not machine.gpus:
        by_ptx = f"; by compiling PTX, {describe(matrix, gpu.jit)}" if gpu.jit else ""
        yield f"No card is known. The plan serves {describe(matrix, gpu.native) or 'no card natively'}{by_ptx}."
    floor = driver_floor(matrix, stack.cuda, windows=machine.wsl, own=choice.uses_ptx)
    if not machine.driver:
        own = driver_floor(matrix, stack.cuda, own=True)
        for_ptx = f" ({own} to compile PTX)" if gpu.jit and not machine.gpus and own != floor else ""
        yield f"Needs driver {floor} or later{for_ptx}."
    elif reaches(machine.driver, driver_floor(matrix, stack.cuda, windows=machine.wsl, own=True)):
        yield f"Driver {machine.driver} will do: CUDA {stack.cuda} needs {floor} or later."
    else:
        yield f"Driver {machine.driver} predates CUDA {stack.cuda}, but all of that major runs from driver {floor}."


def warnings(matrix: Matrix, request: Request, machine: Machine, choice: Choice) -> Iterator[str]:
    listed = set(request.user_packages.packages).difference(added_cudnn(request.user_packages, choice.stack))
    if replaced := [text for text in supplied(request.user_packages, choice.releases) if text in listed]:
        yield f"Not added, since the plan has its own that suit the frameworks: {', '.join(replaced)}."
    for release in choice.releases:
        if request.as_of and release.release.date > request.as_of:
            yield f"{release} dates from {release.release.date}, after --as-of. Its dependencies may not be found."
        yield from (f"{release} is best avoided: {rule.avoid}." for rule in release.rules if rule.avoid and release.gpu)
        if not release.compiles_on(choice.python):
            yield f"{release} cannot compile models on Python {choice.python}. For that, take an earlier --python."
        if (build := choice.builds.get(release.name)) and build.assumed:
            yield f"The {build.index} build of {release} is known from users' reports only; its cuDNN is assumed."
    if choice.stack:
        yield from _hardware_warnings(matrix, machine, choice, choice.stack)
    if request.options.devel and choice.stack and not toolchain_for(matrix, choice):
        yield _no_nvcc(matrix, request, machine, choice)
    if choice.missing:
        yield f"This plan cannot be built: it also needs {choice.missing}."
    elif choice.from_nvidia:
        yield f"CUDA comes from NVIDIA's apt repositories; envbuild's builds from them {_STAND_IN}."
    if choice.pytorch_build:
        yield f"The {choice.pytorch_build} build comes from PyTorch's own index; envbuild's builds from it {_STAND_IN}."


def _no_nvcc(matrix: Matrix, request: Request, machine: Machine, choice: Choice) -> str:
    assert choice.stack
    text = (
        f"envbuild has no source of nvcc for CUDA {choice.stack.cuda}, so .cu files cannot be compiled: "
        f"--devel adds a C++ compiler{' and headers' if kit_version(matrix, choice) else ''} only."
    )
    # Only what differs is named, so that the advice also suits a request that comes from files.
    nearest = []
    for other in requests_with_nvcc(matrix, request, machine):
        words = [word for spec in other.specs for word in spec.words(spec.framework)]
        if other.cuda != request.cuda:
            words.append(f"with --cuda {other.cuda}" if other.cuda else "without --cuda")
        if other.python != request.python:
            words.append("on another Python")
        nearest.append(" ".join(words))
    return f"{text} The nearest with nvcc: {', or '.join(nearest)}." if nearest else text


def _hardware_warnings(matrix: Matrix, machine: Machine, choice: Choice, stack: CudaStack) -> Iterator[str]:
    builds = list(choice.builds.values())
    ptxas = ptxas_version(matrix, choice, stack) if choice.runs_xla else None
    yield from flaw_warnings(matrix, stack.cuda, ptxas, machine.gpus)
    compilers = {}
    if any(build.brings or not (build.code or build.runs_nvcc) for build in builds):
        compilers["NVRTC"] = stack.cuda
    own = driver_floor(matrix, stack.cuda, windows=machine.wsl, own=True)
    if choice.is_toolkit and machine.driver and not reaches(machine.driver, own):
        yield (
            f"Driver {machine.driver} runs machine code of CUDA {stack.cuda}, and not its PTX, which Numba and PyCUDA "
            f"can produce. For those, take an earlier CUDA or driver {major(own)}."
        )
    if ptxas:
        compilers["ptxas"] = ptxas
        if machine.driver and not reaches(machine.driver, floor := driver_floor(matrix, ptxas, windows=machine.wsl)):
            yield f"XLA needs driver {floor} or later to load what ptxas {ptxas} compiles. Training without XLA works."
    for card in {card.name: card for card in machine.gpus}.values():
        capability = card.capability or ""
        if fit_gpu(matrix, builds, stack, capability) == "jit":
            yield (
                f"There is no machine code for {named(card)}. The driver compiles PTX on first use, which can take "
                "over 30 minutes; keep ~/.nv between runs and set CUDA_CACHE_MAXSIZE=4294967296 to pay for it once."
            )
        architecture = matrix.hardware.architecture_of(capability)
        first = architecture.capabilities[capability] if architecture else None
        for compiler, version in compilers.items():
            if first is None or not reaches(version, first):
                yield (
                    f"The {compiler} of CUDA {version} does not know {named(card)}. Precompiled kernels run, but code "
                    "that is compiled at run time, such as TorchScript's fused kernels, can fail."
                )
        if machine.driver and architecture:
            branch, last = major(machine.driver), architecture.last_driver
            if last and numbers(branch)[0] > numbers(last)[0] + 4:  # a branch spans five numbers on Windows
                yield f"Driver {machine.driver} does not drive {named(card)}, whose last branch is {last}."
            toolkit = next((toolkit for toolkit in matrix.cuda.toolkits if toolkit.version == first), None)
            if toolkit and matrix.cuda.major_of(toolkit.version) and not reaches(branch, major(toolkit.driver)):
                yield f"Driver {machine.driver} predates {named(card)}, which came with {major(toolkit.driver)}."
