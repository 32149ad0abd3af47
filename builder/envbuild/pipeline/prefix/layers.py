"""Installing layers into a directory of the host, by unpacking archives and running build steps without a container."""

import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from envbuild.cache import tars
from envbuild.errors import BadInput, BuildFailed, DiskFull
from envbuild.image.build.layers import LayerCache
from envbuild.image.build.overlaps import Overlaps
from envbuild.image.render.prefix import Installation
from envbuild.model.image_spec import BuildStep
from envbuild.runtime.engine.step_log import StepLog
from envbuild.util import process

# Source builds need these to find the host's compiler and libraries. A cluster's environment modules set them.
_COMPILER_VARIABLES = ("CC", "CXX", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH")


def extract(archive: Path, installation: Installation) -> None:
    """Unpack an archive layer into the installation. Directory entries, such as /usr, are skipped."""
    with archive.open("rb") as stream:
        for info, content in tars.read(stream):
            if info.isdir():
                continue
            path = Path(installation.roots.relocate(f"/{info.name}"))
            if not path.resolve().is_relative_to(installation.directory):
                raise BadInput(
                    f"{info.name} would be unpacked outside {installation.directory}. Check where the lock came from."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if info.issym():
                path.symlink_to(installation.roots.relocate(info.linkname))
            elif content:
                with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, info.mode), "wb") as file:
                    shutil.copyfileobj(content, file, 1 << 20)


def run_step(step: BuildStep, installation: Installation, layer_cache: LayerCache, overlaps: Overlaps) -> None:
    """Run a build step's script on the host, and move its result into the installation."""
    scratch = Path(installation.roots.tmp)
    scratch.mkdir()
    for name, entry in step.inputs.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(entry, str):
            (scratch / name).write_text(entry, encoding="utf-8")
        else:
            shutil.copyfile(layer_cache.get(entry), scratch / name)

    # The script must ignore the user's pip, uv, conda and Python settings, and write nothing to their home.
    env = {name: os.environ[name] for name in _COMPILER_VARIABLES if name in os.environ} | {
        "PATH": os.pathsep.join([installation.roots.installers, *os.get_exec_path()]),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "LANG": "C.UTF-8",
        "UV_NO_CONFIG": "1",
        "MAMBA_NO_RC": "true",
    }
    script = f"cd {scratch} && {step.script}"
    if step.notice:
        layer_cache.reporter.note(step.notice)
    with layer_cache.reporter.script(f"Install {step.name}") as show, StepLog(layer_cache.cache, show) as log:
        if status := _run(script, env, log):
            excerpt = "\n".join(log.excerpt())
            if "no space left on device" in excerpt.lower():
                raise DiskFull(
                    f"The disk of {installation.directory} filled up. Free some space, or choose another directory."
                )
            cause = f"Installing {step.name} into {installation.directory} ended with status {status}."
            raise BuildFailed(f"{cause}\n{excerpt}\nThe whole log is in {log.keep()}", log=excerpt)
    if step.builds_sources:
        overlaps.check_directory(Path(step.result))
    if step.result != step.location:
        _merge(Path(step.result), Path(step.location))
    shutil.rmtree(scratch)


def _run(script: str, env: dict[str, str], log: StepLog) -> int:
    """Run a script with no time limit, and return its exit status. An interruption kills all its processes."""
    with process.start(script, env=env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True) as shell:
        assert shell.stdout
        try:
            while data := os.read(shell.stdout.fileno(), 1 << 16):
                log.write(data)
            log.flush()
            if status := shell.wait():
                process.log_failure(script, status)  # the output is in the step's log
            return status
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def _merge(source: Path, target: Path) -> None:
    """Move the files of `source` into `target`, replacing those that have the same path."""
    for entry in list(source.iterdir()):
        if entry.is_dir() and (target / entry.name).is_dir():
            _merge(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)
