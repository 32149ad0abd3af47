"""Finds credentials in environment variables and command lines."""

import re
from collections.abc import Sequence

from envbuild.util.credentials.heuristics import is_secret_setting
from envbuild.util.redact import redact

_SETTING = r"""(?x)
    (?<![^\s;&("'])                                               # at the start of a word
    (?: (?P<option>--[\w.-]++) [= ][ ]*+                          # --token X, --token=X
      | \+*+ (?P<variable>[\w.-]++) = )                           # TOKEN=X, and Hydra's +token=X
    (?= ["']?+ (?P<value>[^\s"';&]*+) )
"""


def variable_is_secret(name: str, value: str) -> bool:
    """Return whether a variable or an option holds a credential, judged by its name and its value."""
    return is_secret_setting(name, value) or _is_secret_text(value)


def secrets_in_command(argv: Sequence[str]) -> list[str]:
    """Return the name of each option or variable of a command that holds a credential, also inside `sh -c '...'`.

    A credential that has no name, such as a password in a URL, is listed as `command`.
    """
    line = " ".join(argv)
    settings = [(found["option"] or found["variable"], found["value"]) for found in re.finditer(_SETTING, line)]
    named = [(name, value) for name, value in settings if not value.startswith("--")]
    names = [name.lstrip("-") for name, value in named if variable_is_secret(name, value)]
    rest = line
    for name, value in named:
        rest = rest.replace(value, "") if name.lstrip("-") in names else rest
    return [*names, "command"] if _is_secret_text(rest) else names


def _is_secret_text(text: str) -> bool:
    from envbuild.util.credentials.content import scan  # most commands start without it

    return any(redact(word) != word for word in (text, *text.split())) or bool(scan(text.encode(errors="replace")))
