"""Checking a request's `copy`, `command` and `env`. No message repeats a value, which may be a secret."""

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
    """Return what the request's image is to carry, if anything. Credentials are refused if the command `ships` it."""
    if not (options.copy or options.env or options.command is not None):
        return None
    variables = dict(_variable(text, options) for text in options.env)
    command = () if options.command is None else _command(options.command, options)
    if ships:
        _refuse_secrets(options)
    return Application(paths=options.copy, command=command, variables=dict(sorted(variables.items())))


def _refuse_secrets(options: Options) -> None:
    """Raise BadInput if the request's `env` or `command` holds a credential that it does not allow."""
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
        "Whoever has the image can read it. Set it where the job runs, as `envbuild run -e NAME` does. If it is not a "
        f"secret, add `allow-secret: [{name}]` to envbuild.yaml, or `--allow-secret {name}`."
    )


def _variable(text: str, options: Options) -> tuple[str, str]:
    location = options.location("env", text)
    name, is_set, value = text.partition("=")
    if not (is_set and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and _is_one_line(text)):
        raise BadInput.at(location, f"a variable is NAME=VALUE, on one line of at most {MAX_CHARACTERS} characters.")
    if re.search(rf"\$\{{?{name}\b", value):
        raise BadInput.at(
            location, f"a value is taken as it is, so ${name} would not be replaced. Write it out in full."
        )
    return name, value


def _command(text: str, options: Options) -> tuple[str, ...]:
    location = options.location("command", text)
    if len(text) > MAX_CHARACTERS or "\0" in text:
        raise BadInput.at(
            location, f"the command is over {MAX_CHARACTERS} characters, or not text. Put it in a script."
        )
    text = _CONTINUED.sub(lambda match: "" if match[1] else match[0], text)
    try:
        words = tuple(shlex.split(text))
    except ValueError:
        raise BadInput.at(location, "the command has a quote that is not closed. Close it.") from None
    if not words or not words[0]:
        raise BadInput.at(location, "the command is empty. Write one like `python train.py`.")
    unquoted = re.sub(_QUOTED, "_", text).strip()
    has_second_command = re.search(r"\n[^\s-]", unquoted)
    if has_second_command or any(map(_OPERATOR.fullmatch, unquoted.split())) or re.match(r"\w+=", words[0]):
        raise BadInput.at(
            location, "no shell reads the command. For one, write `sh -c '...'`; variables go under `env`."
        )
    return words


def _is_one_line(text: str) -> bool:
    return len(text) <= MAX_CHARACTERS and text.isprintable()
