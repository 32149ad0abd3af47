"""Finds settings in a file whose name and value both suggest a credential.

Files are full of defaults, examples and data, so the test for a value is stricter here than for a command line.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from envbuild.util.credentials.heuristics import (
    SERVICES,
    Suspicion,
    is_placeholder,
    is_secret_setting,
    looks_chosen,
    looks_random,
    name_suspicion,
    words_of,
)
from envbuild.util.credentials.syntax import PROGRAMS, Setting, section_of, suggestive_settings

_SETTINGS_FILES = {
    *("", ".sh", ".bash", ".sbatch", ".slurm"),
    *(".env", ".ini", ".cfg", ".conf", ".yaml", ".yml", ".toml", ".xml"),
}
_NOT_A_LITERAL = r"[()\[\]]|://|^arn:|\.(json|ya?ml|txt|pem)$"
"""Matches a value that is an expression, or that only points to a credential: a URL, an AWS resource or a file."""
_NEARBY_BYTES = 2000


def secret_settings(text: bytes, path: PurePosixPath) -> Iterator[tuple[int, str]]:
    """Yield the position and kind of each setting that holds a credential."""
    suffix = path.suffix.lower()
    for setting in suggestive_settings(text, suffix):
        if is_placeholder(setting.value):
            continue
        name = _qualified_name(setting, text)
        if _is_secret_literal(name, setting.value.rstrip(",;"), suffix) and not _repeats_a_name(setting, text):
            yield setting.position, f"a secret value of {name.lstrip('-')}"
    if (alone := re.fullmatch(rb"\s*+([\w+/=.:-]{16,500}+)\s*+", text)) and _is_lone_key(path.name, alone[1].decode()):
        yield alone.start(1), "a key, with nothing else in the file"


def _qualified_name(setting: Setting, text: bytes) -> str:
    """Return a setting's name, prefixed with the service whose section contains it, as in `wandb.key`."""
    if setting.name.lower() in ("key", "token") and looks_random(setting.value):
        for word in words_of(section_of(text, setting.position)):
            if word in SERVICES:
                return f"{word}.{setting.name}"
    return setting.name


def _is_secret_literal(name: str, value: str, suffix: str) -> bool:
    if re.search(_NOT_A_LITERAL, value) or not is_secret_setting(name, value):
        return False
    is_setting = suffix in _SETTINGS_FILES or name.isupper() or name.startswith("--")
    suspicion, words = name_suspicion(name), words_of(name)
    if suspicion is Suspicion.CERTAIN:
        if words[-1] == "pass" and not is_setting:  # such as a compiler's pass
            return looks_random(value)
        is_plain_word = value.isalnum() and (
            name.isupper() or (suffix in _SETTINGS_FILES and words[-1] == "password" and name[0] != "-")
        )
        return looks_chosen(value) or is_plain_word
    if words == ["token"]:  # datasets such as nuScenes call their record IDs tokens
        return looks_random(value) and (is_setting or suffix in (*PROGRAMS, ".ipynb"))
    return looks_random(value) and (suspicion is Suspicion.STRONG or name.isupper())


def _repeats_a_name(setting: Setting, text: bytes) -> bool:
    """Return whether a password is only the name of its service, user or database, as in a development Compose file."""
    if looks_random(setting.value):
        return False
    nearby = text[max(0, setting.position - _NEARBY_BYTES) : setting.position + _NEARBY_BYTES].decode(errors="replace")
    value = re.escape(setting.value)
    as_service = rf"^ +{value}:\s*$"
    as_user = rf"""(?i:user(?:_?name)?|_db|database)["']? *[:=] *["']?{value}(?![^\s"',;])"""
    return setting.value.lower() in words_of(setting.name) or bool(re.search(f"(?m){as_service}|{as_user}", nearby))


def _is_lone_key(file_name: str, content: str) -> bool:
    """Return whether a file such as `wandb_key` or `wandb.txt` contains nothing but a credential."""
    name = file_name.lower().removesuffix(".txt")
    is_suggestive = name_suspicion(name) is not Suspicion.NONE or not SERVICES.isdisjoint(words_of(name)[-1:])
    return is_suggestive and looks_random(content) and not is_placeholder(content)
