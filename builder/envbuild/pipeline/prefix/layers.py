"""Applying layers to a directory of the host, where an image would get them from the store and from containers."""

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

# What a source release needs to find the host's compiler and libraries, as a cluster's modules set them.
_FOR_COMPILERS = ("CC", "CXX", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH")


def extract(archive: Path, installation: Installation) -> None:
    """Unpack one of our archives into the directory. Its own directories, such as /usr, are passed over."""
    with archive.open("rb") as stream:
        for info, content in tars.read(stream):
            if info.isdir():
                continue
            path = Path(installation.moved(f"/{info.name}"))
            if not path.resolve().is_relative_to(installation.directory):
                raise BadInput(
                    f"{info.name} would land outside {installation.directory}. Check where the lock came from."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if info.issym():
                path.symlink_to(installation.moved(info.linkname))
            elif content:
                with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, info.mode), "wb") as file:
                    shutil.copyfileobj(content, file, 1 << 20)


def run_step(step: BuildStep, installation: Installation, cache: LayerCache, overlaps: Overlaps) -> None:
    scratch = Path(installation.moved("/tmp"))
    scratch.mkdir()
    for name, entry in step.inputs.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(entry, str):
            (scratch / name).write_text(installation.moved(entry), encoding="utf-8")
        else:
            shutil.copyfile(cache.get(entry), scratch / name)

    # None of the user's pip, uv, conda or Python settings has a say, and nothing is written to their home.
    variables = {name: os.environ[name] for name in _FOR_COMPILERS if name in os.environ} | {
        "PATH": os.pathsep.join([installation.installers, *os.get_exec_path()]),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "LANG": "C.UTF-8",
        "UV_NO_CONFIG": "1",
        "MAMBA_NO_RC": "true",
    }
    script = f"cd {scratch} && {installation.moved(step.script)}"
    if step.notice:
        cache.reporter.note(step.notice)
    with cache.reporter.script(f"Install {step.name}") as show, StepLog(cache.cache, show) as log:
        if status := _run(script, variables, log):
            said = "\n".join(log.excerpt())
            if "no space left on device" in said.lower():
                raise DiskFull(
                    f"The disk of {installation.directory} filled up. Free some space, or choose another directory."
                )
            cause = f"Installing {step.name} into {installation.directory} ended with status {status}."
            raise BuildFailed(f"{cause}\n{said}\nThe whole log is in {log.keep()}", log=said)
    if step.builds_sources:
        overlaps.check_directory(Path(installation.moved(step.result)))
    if step.result != step.location:
        _merge(Path(installation.moved(step.result)), Path(installation.moved(step.location)))
    shutil.rmtree(scratch)


def _run(script: str, variables: dict[str, str], log: StepLog) -> int:
    """Run a script for as long as it takes. Nothing that it has started outlives an interruption."""
    with process.start(
        script, env=variables, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, start_new_session=True
    ) as shell:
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
    """Move one directory's files into another, as one layer lies on another."""
    for entry in list(source.iterdir()):
        if entry.is_dir() and (target / entry.name).is_dir():
            _merge(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)
