"""Runs other programs, and logs their commands and failures to the `envbuild` logger at the DEBUG level.

Credentials are redacted from everything that is logged. A program's environment and standard input are never logged.
"""

import logging
import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from envbuild.util.redact import redact

logger = logging.getLogger("envbuild")

Command = str | Sequence[str]
"""A program with its arguments, or a script for the shell."""

_LINES_LOGGED = 20
_MASK = "***"
_SHORTEST_SECRET = 4
"""A shorter value, such as the `1` of `--env DEBUG=1`, would match unrelated text in a program's output."""

_SECRET_NAME = r"[\w.-]*(?:token|passw(?:or)?d|secret|credential|authorization|key)[\w.-]*"
_SECRET_OPTION = re.compile(rf"--?{_SECRET_NAME}", re.IGNORECASE)
_SECRET_ASSIGNMENT = re.compile(rf"(?:^|[\s=,]){_SECRET_NAME}(?:=|: )(.+)", re.IGNORECASE | re.DOTALL)
_VARIABLE_OPTIONS = ("-e", "--env", "--build-arg", "--export")


def run(
    argv: Sequence[str],
    *,
    stdin: str = "",
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    start_new_session: bool = False,
) -> subprocess.CompletedProcess[str]:
    """Run a program until it exits, and return its exit status and its output, decoded as UTF-8.

    A non-zero status is not an error. Raises `OSError` if the program cannot be started, and
    `subprocess.TimeoutExpired` if it is killed after `timeout` seconds.
    """
    log_command(argv)
    try:
        result = subprocess.run(
            argv,
            input=stdin.encode(),
            capture_output=True,
            cwd=cwd,
            env=env,
            timeout=timeout,
            start_new_session=start_new_session,
            check=False,
        )
    except OSError as error:
        logger.debug("Cannot start %s: %s", argv[0], error.strerror)
        raise
    except subprocess.TimeoutExpired as error:
        log_failure(argv, None, _decode(error.stdout) + _decode(error.stderr), env)
        raise
    stdout, stderr = _decode(result.stdout), _decode(result.stderr)
    if result.returncode:
        log_failure(argv, result.returncode, stdout + stderr, env)
    return subprocess.CompletedProcess(argv, result.returncode, stdout, stderr)


def start(command: Command, **options: Any) -> subprocess.Popen[bytes]:
    """Start a program whose streams the caller handles. `options` are those of `subprocess.Popen`.

    The caller also waits for the program, and calls `log_failure` if the program fails.
    """
    log_command(command)
    return subprocess.Popen(command, shell=isinstance(command, str), **options)


def log_command(command: Command) -> None:
    """Log a command that is about to run."""
    if logger.isEnabledFor(logging.DEBUG):
        logger.debug("Running %s", _display(command))


def log_failure(command: Command, status: int | None, output: str = "", env: Mapping[str, str] | None = None) -> None:
    """Log a failed command's exit status and the end of its output. `status` is None if the command timed out.

    Secrets in `command` and `env` (by default, this process's environment) are masked if the output repeats them.
    """
    if not logger.isEnabledFor(logging.DEBUG):
        return
    secrets = {secret for _, found in _mask_arguments(_split(command)) for secret in found}
    secrets |= {value for name, value in (env or os.environ).items() if re.fullmatch(_SECRET_NAME, name, re.IGNORECASE)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            output = output.replace(secret, _MASK)
    tail = "".join(f"\n  {redact(line)}" for line in output.splitlines()[-_LINES_LOGGED:])
    outcome = "Timed out" if status is None else f"Exit status {status}"
    logger.debug("%s: %s%s", outcome, _display(command), tail)


def _display(command: Command) -> str:
    """Format a command for the log, without its credentials."""
    argv = _split(command)
    masked = [argument for argument, _ in _mask_arguments(argv)]
    return redact(command) if isinstance(command, str) and masked == argv else shlex.join(masked)


def _mask_arguments(argv: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each argument with its secrets masked, together with those secrets."""
    for previous, argument in zip(["", *argv], argv, strict=False):
        option, _, value = argument.partition("=")
        if _SECRET_OPTION.fullmatch(previous):
            secret = argument
        elif previous in _VARIABLE_OPTIONS:
            secret = value
        elif option in _VARIABLE_OPTIONS:
            secret = value.partition("=")[2]
        elif (match := _SECRET_ASSIGNMENT.search(argument)) and " " not in argument[: match.start() + 1]:
            secret = match[1]
        elif len(inner := _split(argument)) > 1:  # a whole command, as `ssh` and `sh -c` take it
            yield _display(argument), [secret for _, found in _mask_arguments(inner) for secret in found]
            continue
        else:
            secret = ""
        yield (redact(argument.removesuffix(secret)) + _MASK, [secret]) if secret else (redact(argument), [])


def _split(command: Command) -> list[str]:
    if not isinstance(command, str):
        return list(command)
    try:
        return shlex.split(command)
    except ValueError:  # an unclosed quotation
        return command.split()


def _decode(output: bytes | None) -> str:
    return (output or b"").decode(errors="replace")
