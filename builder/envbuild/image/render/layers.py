"""Which layers a lock has, and what each is made from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from envbuild.frameworks import profile
from envbuild.image.render.builds import build_inputs, layer_name, notice, step_script
from envbuild.image.render.groups import directory_of, groups_of
from envbuild.image.render.replacements import metadata_files
from envbuild.image.render.runtime import apptainer_layer, triton_files
from envbuild.model.image_spec import PYTHON_HOME, Archive, BuildStep, Layer
from envbuild.model.lock import Code, Lock, LockedFile

GATHERED = "/tmp/layer"
"""Where a script leaves its result, unless it can only be made in place."""

_PROGRAMS = ("micromamba", "uv")
_OVERLAPPING, _REPLACED = "packages-overlapping", "packages-replaced"
# Later steps run on the image's own layers in its own order, which the engine has if it has any such image.
SYSTEM = "cuda cudnn base cuda-links loader"

Inputs = dict[str, str | LockedFile]


def layers_of(
    lock: Lock, code: Code, install_order: Sequence[LockedFile], script: Callable[..., str]
) -> dict[str, Layer]:
    """Return a lock's layers by name, including those that only serve to make others.

    The wheels in `install_order` are installed one at a time, after the rest. `script` renders one of templates/steps.
    """
    made: dict[str, Layer] = {}
    files, under = lock.layers.get, lock.base.digest if lock.base else None

    def step(name: str, on: str, inputs: Inputs, text: str, *, result: str = GATHERED, **more: Any) -> None:
        below = tuple(made[other] for other in on.split() if other in made)
        made[name] = BuildStep(name, on=below, inputs=inputs, script=text, result=result, under=under, **more)

    made["installers"] = Archive(
        "installers", "installers", tuple(f for f in files("installers", ()) if f.name in _PROGRAMS)
    )
    debs = _in("debian", files("base", ()))
    if under:
        step("base", "", debs, script("debs", directory=debs and "debian", prepare=True))
    else:
        made["debian"] = Archive("debian", "debian", files("base", ()))
        step("base", "debian", debs, script("base"), result="/")

    for name in ("cuda", "cudnn", "devel"):
        if parts := files(name):
            made[name] = Archive(name, "cuda", parts)
    if whole := tuple(file for name in ("cuda", "cudnn") for file in files(name, ()) if not file.take):
        made["cuda-links"] = Archive("cuda-links", "cuda-links", whole, _site_packages(lock, PYTHON_HOME))
    if "cuda" in made or "cudnn" in made:
        step("loader", SYSTEM, {}, script("loader"), result="/etc/ld.so.cache", location="/etc/ld.so.cache")

    conda = files("python", ())
    listing = "@EXPLICIT\n" + "".join(f"/tmp/conda/{file.path}\n" for file in conda)
    inputs: Inputs = {**{f"conda/{file.path}": file for file in conda}, "conda/explicit.txt": listing}
    # Merely unpacked Debian is enough here, so these need not wait for dpkg.
    lowest = "base installers" if under else "debian installers"
    scripts = _script("stable_bytecode.py") if int(lock.environment.python.partition(".")[2]) < 11 else {}
    step(
        "python", lowest, inputs | scripts, script("python", scripts=scripts), result=PYTHON_HOME, location=PYTHON_HOME
    )

    tools = [file for file in files("installers", ()) if file.name not in _PROGRAMS]
    ordered = [file for file in install_order if file in files("framework", ())]
    directories = {
        "wheels": [file for file in files("framework", ()) if file not in ordered],
        **_one_in_each("wheels", ordered),
    }
    inputs = _in("wheels", tools) | _all_requirements(directories)
    known = [profile(framework.name) for framework in lock.environment.frameworks]
    strip = [framework.strip for framework in known if framework.strip]
    if strip:
        inputs |= _script("strip_symbols.py")
    text = script("framework", directories=directories, scripts=scripts, strip=strip)
    is_plain = not strip and all(file.is_wheel for file in files("framework", ()))
    step("framework", f"{lowest} python", inputs | scripts, text, location=PYTHON_HOME, only_unpacks=is_plain)

    if triton := triton_files(lock):
        inputs = {f"triton/{path}": text for path, text in triton.items()}
        text = script("triton", site_packages=_site_packages(lock, GATHERED), scripts=scripts)
        step("triton", f"{lowest} python", inputs | scripts, text, location=PYTHON_HOME)
    if lock.environment.gpu:
        made["apptainer"] = apptainer_layer()

    if apt := files("apt"):
        step("apt", SYSTEM, _in("apt", apt), script("debs", directory="apt", prepare=False))

    apart = {build.name for build in lock.builds}
    packages = [file for file in files("packages", ()) if file.name not in apart]
    sources = [file for file in packages if not file.is_wheel]
    ordered = [file for file in install_order if file in packages]
    groups = groups_of([file for file in packages if file.is_wheel and file not in ordered])
    # Wheels that are too small to divide are installed by the step that builds the sources.
    is_one_step = bool(sources) and groups.keys() <= {"packages"} and not ordered
    wheel_layers: dict[str, dict[str, Sequence[LockedFile]]] = {}
    if not is_one_step:
        wheel_layers = {name: {directory_of(name): group} for name, group in groups.items()}
    if ordered:
        wheel_layers[_OVERLAPPING] = _one_in_each(directory_of(_OVERLAPPING), ordered)
    for name, directories in wheel_layers.items():
        inputs, text = (
            _all_requirements(directories) | scripts,
            script("wheels", directories=directories, scripts=scripts),
        )
        step(name, f"{SYSTEM} python installers", inputs, text, location=PYTHON_HOME, only_unpacks=True)

    if lock.replacements:
        directory = directory_of(_REPLACED)
        inputs = {f"{directory}/{path}": text for path, text in metadata_files(lock).items()}
        text = script("replaced", directory=directory, site_packages=_site_packages(lock, GATHERED))
        step(_REPLACED, f"{SYSTEM} python installers", inputs, text, location=PYTHON_HOME)

    # These are pure Python, except in a lock of the first release. They are built on top of all the wheels, since
    # a setup.py may import any of them.
    if sources:
        compiler = [file for file in files("builders", ()) if file.path.endswith(".deb")]
        wheels = groups.get("packages", []) if is_one_step else []
        inputs = _requirements("packages", wheels) if is_one_step else {}
        inputs |= {f"sources/{file.name}/{file.filename}": file for file in sources} | _in("compiler", compiler)
        inputs |= _requirements("builders", [file for file in files("builders", ()) if file not in compiler])
        paths = [_site_packages(lock, prefix) for prefix in ("/tmp/tools", GATHERED)]
        text = script("packages", sources=sources, compiler=compiler, paths=paths, wheels=wheels, scripts=scripts)
        on = f"{SYSTEM} python framework devel apt {' '.join(wheel_layers)} {_REPLACED} installers"
        name = "packages" if is_one_step else "packages-sources"
        step(name, on, inputs | scripts, text, location=PYTHON_HOME, builds_sources=True)

    toolchain = files("toolchain", ())
    if parts := tuple(file for file in toolchain if file.take):
        made["toolchain"] = Archive("toolchain", "cuda", parts)
    if debs := _in("gcc", (file for file in toolchain if not file.take and not file.is_wheel)):
        step("gcc", SYSTEM, debs, script("debs", directory="gcc", prepare=False))
    for build in lock.builds:
        name, cuda = layer_name(build), bool(build.architectures)
        inputs = {f"builds/{build.name}/{path}": entry for path, entry in build_inputs(build, lock, code).items()}
        inputs |= _requirements(f"builds/{build.name}/tools", [one for one in toolchain if one.filename in build.tools])
        path = _site_packages(lock, "/tmp/tools")
        text = script(
            "source", directory=f"builds/{build.name}", tools=path, cuda=cuda or "devel" in made, scripts=scripts
        )
        on = f"{SYSTEM} python framework devel installers gcc {'toolchain' if cuda else ''}"
        cache = f"builds/{build.name}/compile-cache" if build.directory else None
        step(
            name,
            on,
            inputs | scripts,
            text,
            location=PYTHON_HOME,
            compiles=True,
            builds_sources=True,
            notice=notice(build),
            cache=cache,
        )
    return made


def _script(name: str) -> Inputs:
    return {f"scripts/{name}": step_script(name)}


def _site_packages(lock: Lock, prefix: str) -> str:
    return f"{prefix}/lib/python{lock.environment.python}/site-packages"


def _in(directory: str, files: Iterable[LockedFile]) -> Inputs:
    return {f"{directory}/{file.filename}": file for file in files}


def _one_in_each(directory: str, wheels: Sequence[LockedFile]) -> dict[str, Sequence[LockedFile]]:
    return {f"{directory}/{number}": [wheel] for number, wheel in enumerate(wheels, start=1)}


def _all_requirements(directories: Mapping[str, Sequence[LockedFile]]) -> Inputs:
    return {
        path: entry
        for directory, files in directories.items()
        for path, entry in _requirements(directory, files).items()
    }


def _requirements(directory: str, files: Sequence[LockedFile]) -> Inputs:
    listing = "".join(f"{file.name}=={file.version} --hash=sha256:{file.sha256}\n" for file in files)
    return _in(directory, files) | {f"{directory}/requirements.txt": listing}
