"""Checking a request's `copy`, `command` and `env`. No message repeats a value, which may be a secret."""

import re
import shlex

from builder.errors import BadInput
from builder.model.payload import Payload
from builder.redact import names_secret, redact
from builder.request import Request

MAX_CHARACTERS = 10_000

_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?(&\d)?|<")
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_CONTINUED = re.compile(rf"(\\\r?\n|(?<=\s)\\ )|{_QUOTED}")  # YAML may have folded the line's end to a space
_SECRET_OPTION = re.compile(
    r"""(?<!\S)(--|(?=[\w.+-]+=))([\w.+-]*[-_.])?(password|secret|(api|wandb)[-_]?key|(hf|hub|auth|access)[-_]token)"""
    r"""[= ]["']?+(?!(?i:true|false|null|none)(?!\S))[^$\s-]"""
)
_ASSIGNED = re.compile(r"""(?<![^\s;&(])([A-Z][A-Z\d_]*)=["']?+[^$`\s]""")
_ISSUED_TOKEN = re.compile(r"\b((hf|gh[opsu])_[A-Za-z\d]{30}|github_pat_\w{30}|AKIA[A-Z\d]{16}\b)")
_AT_RUN_TIME = "Whoever has the image can read it. Set it where the job runs, as `envbuild run -e NAME` does."


def payload_of(request: Request) -> Payload | None:
    """Return what the request's image is to carry, if anything."""
    if request == request.without_payload():
        return None
    variables = dict(_variable(text, request) for text in request.env)
    command = () if request.cmd is None else _command(request.cmd, request)
    return Payload(paths=request.copy, command=command, variables=dict(sorted(variables.items())))


def holds_secret(command: tuple[str, ...]) -> bool:
    line = " ".join(command)
    is_named = bool(_SECRET_OPTION.search(line)) or any(map(_is_secret_name, _ASSIGNED.findall(line)))
    return is_named or any(map(_is_secret_value, command))


def _is_secret_name(variable: str) -> bool:
    name = variable.upper()
    is_secret = names_secret(name) or name.endswith(("_KEY", "PASSWORD"))
    return is_secret and not name.endswith(("_FILE", "_PATH", "_DIR"))


def _is_secret_value(text: str) -> bool:
    return redact(text) != text or bool(_ISSUED_TOKEN.search(text))


def _variable(text: str, request: Request) -> tuple[str, str]:
    place = request.place("env", text)
    name, is_set, value = text.partition("=")
    if not (is_set and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and _is_one_line(text)):
        raise BadInput.at(place, f"a variable is NAME=VALUE, on one line of at most {MAX_CHARACTERS} characters.")
    if _is_secret_name(name) or _is_secret_value(value):
        raise BadInput.at(place, f"{name} looks like a secret. {_AT_RUN_TIME}")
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
    if holds_secret(words):
        raise BadInput.at(place, f"the command seems to hold a secret. {_AT_RUN_TIME}")
    return words


def _is_one_line(text: str) -> bool:
    return len(text) <= MAX_CHARACTERS and text.isprintable()
