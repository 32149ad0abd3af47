"""Checking a request's `copy`, `command` and `env`. No message repeats a value, which may be a secret."""

import re
import shlex

from builder.credentials import is_allowed, secrets_in_command, variable_is_secret
from builder.errors import BadInput
from builder.model.payload import Payload
from builder.request import Request

MAX_CHARACTERS = 10_000

_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?(&\d)?|<")
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_CONTINUED = re.compile(rf"(\\\r?\n|(?<=\s)\\ )|{_QUOTED}")  # YAML may have folded the line's end to a space


def payload_of(request: Request, *, ships: bool = True) -> Payload | None:
    """Return what the request's image is to carry, if anything. Credentials are refused if the command `ships` it."""
    if not (request.copy or request.env or request.cmd is not None):
        return None
    variables = dict(_variable(text, request) for text in request.env)
    command = () if request.cmd is None else _command(request.cmd, request)
    if ships:
        _refuse_secrets(request)
    return Payload(paths=request.copy, command=command, variables=dict(sorted(variables.items())))


def _refuse_secrets(request: Request) -> None:
    """Raise BadInput if the request's `env` or `command` holds a credential that it does not allow."""
    for text in request.env:
        name, _, value = text.partition("=")
        if variable_is_secret(name, value) and not is_allowed(name, request.allowed_secrets):
            raise BadInput.at(request.place("env", text), f"{name} looks like a secret. {_advice(name)}")
    if request.cmd is not None:
        for name in secrets_in_command(_command(request.cmd, request)):
            if not is_allowed(name, request.allowed_secrets):
                place = request.place("cmd", request.cmd)
                where = "" if name == "command" else f" in `{name}`"
                raise BadInput.at(place, f"the command seems to hold a secret{where}. {_advice(name)}")


def _advice(name: str) -> str:
    return (
        "Whoever has the image can read it. Set it where the job runs, as `envbuild run -e NAME` does. If it is not a "
        f"secret, add `allow-secret: [{name}]` to envbuild.yaml, or `--allow-secret {name}`."
    )


def _variable(text: str, request: Request) -> tuple[str, str]:
    place = request.place("env", text)
    name, is_set, value = text.partition("=")
    if not (is_set and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and _is_one_line(text)):
        raise BadInput.at(place, f"a variable is NAME=VALUE, on one line of at most {MAX_CHARACTERS} characters.")
    if re.search(rf"\$\{{?{name}\b", value):
        raise BadInput.at(place, f"a value is taken as it is, so ${name} would not be replaced. Write it out in full.")
    return name, value


def _command(text: str, request: Request) -> tuple[str, ...]:
    place = request.place("cmd", text)
    if len(text) > MAX_CHARACTERS or "\0" in text:
        raise BadInput.at(place, f"the command is over {MAX_CHARACTERS} characters, or not text. Put it in a script.")
    text = _CONTINUED.sub(lambda match: "" if match[1] else match[0], text)
    try:
        words = tuple(shlex.split(text))
    except ValueError:
        raise BadInput.at(place, "the command has a quote that is not closed. Close it.") from None
    if not words or not words[0]:
        raise BadInput.at(place, "the command is empty. Write one like `python train.py`.")
    unquoted = re.sub(_QUOTED, "_", text).strip()
    has_second_command = re.search(r"\n[^\s-]", unquoted)
    if has_second_command or any(map(_OPERATOR.fullmatch, unquoted.split())) or re.match(r"\w+=", words[0]):
        raise BadInput.at(place, "no shell reads the command. For one, write `sh -c '...'`; variables go under `env`.")
    return words


def _is_one_line(text: str) -> bool:
    return len(text) <= MAX_CHARACTERS and text.isprintable()
