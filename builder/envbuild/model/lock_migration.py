"""Reading locks of format 1, which envbuild 0.1 wrote into projects, images and the cache.

The digest of a format 1 lock is the sha256 of its text, and published images are tagged and labelled with that digest.
A migrated lock therefore remembers its text, and is written in format 1 again for as long as nothing in it changes.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from envbuild import __version__
from envbuild.model import lock_schema
from envbuild.model.encodings import FORMAT, encode_local_package, encode_lock, format_document
from envbuild.model.lock import Lock, Original
from envbuild.model.names import name_in
from envbuild.model.options import OPTIONS, Options
from envbuild.model.platform import LINUX_AMD64
from envbuild.util.redact import redact

if TYPE_CHECKING:
    from envbuild.project.readers.findings import Dependency, DependencyFiles

_NEW_KEYS = {"recipe": "spec_digest", "named": "required", "listed": "optional", "folder": "directory"}
_OLD_KEYS = {new: old for old, new in _NEW_KEYS.items()}
_UNCHANGED_KEYS = ("as_of", "repairs", "replacements", "architectures", "builds", "base", "snapshots", "layers")
"""The keys that follow `listed`, in the order in which they were written."""


def migrate(document: dict[str, Any]) -> Lock:
    """Convert a format 1 document to a `Lock`. Raise `ValueError` if the document is invalid.

    The oldest locks do not say which packages are required. They get none, so no package fails their verification.
    """
    fields = _rename_keys(document, _NEW_KEYS)
    inputs_hash = fields.pop("request", None)
    if not (inputs_hash is None or (isinstance(inputs_hash, str) and inputs_hash.isalnum())):
        raise ValueError(f"{inputs_hash!r} is not a valid sha256")
    lock = lock_schema.parse(fields | {"format": FORMAT, "platform": LINUX_AMD64.oci, "written_by": __version__})

    # The text is rebuilt rather than kept, so that line endings and indentation do not affect the digest.
    encoded = encode_lock(lock)
    old = {"format": 1, "environment": encoded["environment"], "spec_digest": lock.spec_digest}
    if inputs_hash:
        old["request"] = inputs_hash
    if "required" in fields:
        old |= {"required": lock.required, "optional": lock.optional}
    old |= {key: encoded[key] for key in _UNCHANGED_KEYS if key in encoded}
    return replace(lock, original=Original(lock, format_document(_rename_keys(old, _OLD_KEYS)), inputs_hash))


def _rename_keys(document: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    renamed = {names.get(key, key): value for key, value in document.items()}
    if isinstance(builds := renamed.get("builds"), list):
        renamed["builds"] = [
            {names.get(key, key): value for key, value in build.items()} if isinstance(build, dict) else build
            for build in builds
        ]
    return renamed


def hash_inputs(options: Options, files: "DependencyFiles", backends: Sequence[str]) -> str:
    """Return the hash that format 1 recorded in place of a project's inputs.

    `backends` are the Keras back ends that the dependency files list, in their order.
    """
    inputs: dict[str, object] = {}
    for name, option in OPTIONS.items():
        values = [redact(value) for value in options.values(name)]
        if values and not (option.is_path or option.is_application):
            inputs[option.flag or "specs"] = values if name == "specs" else sorted(set(values))
    listed = {*(entry.name for entry in files.entries), *map(name_in, options.packages + options.also)}
    from_files = {
        "entries": sorted(set(map(_encode_dependency, files.entries))),
        "backends": backends,
        "own": sorted(encode_local_package(local.package, listed) for local in files.local_packages),
        "debian": sorted(files.debian),
        "indexes": sorted(files.indexes),
        "first_indexes": files.first_indexes,
        "index_pins": sorted(set(map(_encode_dependency, files.index_pins))),
    }
    inputs |= {key: values for key, values in from_files.items() if values}
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def _encode_dependency(entry: "Dependency") -> str:
    fields = {
        "name": entry.name,
        "versions": entry.versions,
        "extras": entry.extras,
        "url": entry.url,
        "marker": entry.marker,
        "variant": entry.variant,
        "channel": entry.channel,
        "hashes": sorted(entry.hashes),
        "constraint": entry.constraint,
        "conda": entry.conda,
    }
    return json.dumps({key: value for key, value in fields.items() if value})
