"""Laying a project's files, command and variables on the image of its environment, and taking them off again."""

from functools import partial

import docker

from builder.build.disk import check_room
from builder.build.image import config_of, pack
from builder.engine import images
from builder.engine.client import room_for
from builder.engine.load import load
from builder.model import labels
from builder.model.blueprint import Blueprint
from builder.model.payload import SCRATCH, WORKDIR, Packed
from builder.store.files import Store


def add_payload(image: str, packed: Packed, engine: docker.APIClient, store: Store, imports: str = "") -> str:
    """Return the id of a new, untagged image. It needs none of the environment's layers from the store.

    `imports` is the value of the `envbuild.imports` label.
    """
    check_room(room_for(engine, packed.layer.size))
    inherited = images.settings(engine, image)
    entries = (entry.partition("=") for entry in inherited["Env"])
    variables = {name: value for name, _, value in entries} | packed.variables
    marks = inherited["Labels"] | labels.payload_labels(packed)
    if imports or labels.IMPORTS in marks:
        marks[labels.IMPORTS] = imports
    config = inherited | {
        "Env": [f"{name}={value}" for name, value in variables.items()],
        "WorkingDir": WORKDIR,
        "Cmd": packed.command or images.inspect(engine, image)["Config"]["Cmd"],
        "Volumes": inherited.get("Volumes", {}) | {place: {} for place in SCRATCH},
        "Labels": marks,
    }
    layer = (labels.signature(marks), store.path(packed.layer.sha256))
    return load(engine, [layer], config, pack=partial(pack, store), under=image, store=store)


def remove_payload(image: str, packed: Packed, blueprint: Blueprint, engine: docker.APIClient, store: Store) -> str:
    """Return the id of a new, untagged image of the environment below a payload. The two share their layers."""
    inherited = images.settings(engine, image)
    added_labels = labels.payload_labels(packed)
    inherited |= {
        "Env": [entry for entry in inherited["Env"] if entry.partition("=")[0] not in packed.variables],
        "Volumes": {place: {} for place in inherited.get("Volumes", ()) if place not in SCRATCH},
        "Labels": {key: value for key, value in inherited["Labels"].items() if key not in added_labels},
    }
    config, signature = config_of(blueprint, inherited), labels.signature(blueprint.labels)
    return load(engine, [], config, pack=partial(pack, store), under=image, store=store, without_top=signature)
