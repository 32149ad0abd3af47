"""Finds the values in a Kubernetes Secret manifest, which are credentials regardless of their names."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from envbuild.util.credentials.heuristics import is_placeholder, words_of

if TYPE_CHECKING:
    from yaml import Node

_KIND = rb"""kind["']?: *+["']?Secret\b"""
_LARGEST_MANIFEST = 2**20
_PUBLIC_ENTRIES = {"user", "username", "host", "port", "database", "region", "bucket", "name", "crt"}
"""A Secret's entry whose name ends with one of these words is not itself a credential."""


def secret_manifest_values(text: bytes) -> Iterator[tuple[int, str]]:
    """Yield the position and kind of each value of a Secret in YAML or JSON."""
    if len(text) > _LARGEST_MANIFEST or not re.search(_KIND, text):
        return
    import yaml  # slow to load, and few files need it

    source = text.decode(errors="replace")
    # This uses the pure-Python loader, because deeply nested input can overflow the C loader's stack.
    with suppress(yaml.YAMLError, RecursionError):  # a template, or another language, is left to the other rules
        for document in yaml.compose_all(source, yaml.SafeLoader):
            items = _fields(document).get("items")
            for resource in items.value if isinstance(items, yaml.SequenceNode) else [document]:
                for node in _secret_values(resource):
                    yield len(source[: node.start_mark.index].encode()), "a value of a Kubernetes Secret"


def _secret_values(resource: "Node") -> Iterator["Node"]:
    fields = _fields(resource)
    if "kind" not in fields or fields["kind"].value != "Secret":
        return
    for section in ("data", "stringData"):
        for name, node in _fields(fields.get(section)).items():
            if isinstance(node.value, str) and _PUBLIC_ENTRIES.isdisjoint(words_of(name)[-1:]):
                value = (_decoded(node.value) if section == "data" else node.value).strip()
                if value and not is_placeholder(value):
                    yield node


def _fields(node: "Node | None") -> dict[str, "Node"]:
    """Return a mapping's values by key, and nothing for any other node."""
    pairs = node.value if node and getattr(node, "id", None) == "mapping" else ()
    return {key.value: value for key, value in pairs if isinstance(key.value, str)}


def _decoded(value: str) -> str:
    """Decode a base64 value, or return the value unchanged if it is not the base64 form of some text."""
    try:
        return base64.b64decode(value, validate=True).decode()
    except ValueError:
        return value
