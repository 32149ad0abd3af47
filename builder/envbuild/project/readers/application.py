"""Validates the `copy`, `command` and `env` options. Errors never quote a value, because it may be a secret."""

import re
import shlex

from envbuild.errors import BadInput
from envbuild.model.application import Application
from envbuild.model.options import Options
from envbuild.util.credentials import is_allowed, secrets_in_command, variable_is_secret

MAX_CHARACTERS = 10_000

_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?(&\d)?|<")
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_CONTINUED = re.compile(rf"(\\\r?\n|(?<=\s)\\ )|{_QUOTED}")  # YAML may have folded the line's end to a space


def application_of(options: Options, *, ships: bool = True) -> Application | None:
    """Return the files, command and variables to add to the image, or None if the options have none.

    If `ships` is true, they will be stored in an image, so values that look like credentials are rejected.
    """
    if not (options.copy or options.env or options.command is not None):
        return None
    variables = dict(_variable(text, options) for text in options.env)
    command = () if options.command is None else _command(options.command, options)
    if ships:
        _reject_secrets(options)
    return Application(paths=options.copy, command=command, variables=dict(sorted(variables.items())))


def _reject_secrets(options: Options) -> None:
    """Raise BadInput if `env` or `command` contains a credential that `--allow-secret` does not allow."""
    for text in options.env:
        name, _, value = text.partition("=")
        if variable_is_secret(name, value) and not is_allowed(name, options.allowed_secrets):
            raise BadInput.at(options.location("env", text), f"{name} looks like a secret. {_advice(name)}")
    if options.command is not None:
        for name in secrets_in_command(_command(options.command, options)):
            if not is_allowed(name, options.allowed_secrets):
                location = options.location("command", options.command)
                where = "" if name == "command" else f" in `{name}`"
                raise BadInput.at(location, f"the command seems to hold a secret{where}. {_advice(name)}")


def _advice(name: str) -> str:
    return (
        "Anyone who has the image could read it. Set it when the job runs instead, for example with `envbuild "
        f"run -e NAME`. If it is not a secret, add `allow-secret: [{name}]` to envbuild.yaml, or `--allow-secret "
        f"{name}`."
    )


def _variable(text: str, options: Options) -> tuple[str, str]:
    location = options.location("env", text)
    name, is_set, value = text.partition("=")
    if not (is_set and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and _is_one_line(text)):
        raise BadInput.at(
            location, f"write a variable as NAME=VALUE, on one line of at most {MAX_CHARACTERS} characters."
        )
    if re.search(rf"\$\{{?{name}\b", value):
        raise BadInput.at(
            location, f"values are used literally, so ${name} would not be replaced. Write the value out in full."
        )
    return name, value


def _command(text: str, options: Options) -> tuple[str, ...]:
    location = options.location("command", text)
    if len(text) > MAX_CHARACTERS or "\0" in text:
        raise BadInput.at(
            location,
            f"the command is over {MAX_CHARACTERS} characters long, or contains a null byte. Put it in a script.",
        )
    text = _CONTINUED.sub(lambda match: "" if match[1] else match[0], text)
    try:
        argv = tuple(shlex.split(text))
    except ValueError:
        raise BadInput.at(location, "the command has a quote that is not closed. Close it.") from None
    if not argv or not argv[0]:
        raise BadInput.at(location, "the command is empty. Write one like `python train.py`.")
    unquoted = re.sub(_QUOTED, "_", text).strip()
    has_second_command = re.search(r"\n[^\s-]", unquoted)
    if has_second_command or any(map(_OPERATOR.fullmatch, unquoted.split())) or re.match(r"\w+=", argv[0]):
        raise BadInput.at(
            location,
            "no shell reads the command, so pipes, `&&` and NAME=VALUE do not work in it. Use `sh -c '...'`, "
            "and put variables under `env`.",
        )
    return argv


def _is_one_line(text: str) -> bool:
    return len(text) <= MAX_CHARACTERS and text.isprintable()
