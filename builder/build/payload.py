"""Laying a project's files, command and variables on the image of its environment."""

from functools import partial

import docker

from builder.build.disk import check_room
from builder.build.image import pack
from builder.engine import images
from builder.engine.client import room_for
from builder.engine.load import load
from builder.model import labels
from builder.model.payload import SCRATCH, WORKDIR, Packed
from builder.store.files import Store


def add_payload(image: str, packed: Packed, engine: docker.APIClient, store: Store, imports: str = "") -> str:
    """Return the id of a new, untagged image. It needs none of the environment's layers from the store.

    `imports` is the value of the label of that name.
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
