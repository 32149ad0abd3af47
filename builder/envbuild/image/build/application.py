"""Laying a project's files, command and variables on the image of its environment, and taking them off again."""

from functools import partial

import docker

from envbuild.cache.content import Cache
from envbuild.image.build.disk import check_room
from envbuild.image.build.image import config_of, pack
from envbuild.model import labels
from envbuild.model.application import SCRATCH, WORKDIR, ApplicationLayer
from envbuild.model.image_spec import ImageSpec
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import room_for
from envbuild.runtime.engine.load import load


def add_application(
    image: str, packed: ApplicationLayer, engine: docker.APIClient, cache: Cache, imports: str = ""
) -> str:
    """Return the id of a new, untagged image. It needs none of the environment's layers from the store.

    `imports` is the value of the `envbuild.imports` label.
    """
    check_room(room_for(engine, packed.layer.size))
    inherited = images.settings(engine, image)
    entries = (entry.partition("=") for entry in inherited["Env"])
    variables = {name: value for name, _, value in entries} | packed.variables
    marks = inherited["Labels"] | labels.application_labels(packed)
    if imports or labels.IMPORTS in marks:
        marks[labels.IMPORTS] = imports
    config = inherited | {
        "Env": [f"{name}={value}" for name, value in variables.items()],
        "WorkingDir": WORKDIR,
        "Cmd": packed.command or images.inspect(engine, image)["Config"]["Cmd"],
        "Volumes": inherited.get("Volumes", {}) | {location: {} for location in SCRATCH},
        "Labels": marks,
    }
    layer = (labels.signature(marks), cache.path(packed.layer.sha256))
    return load(engine, [layer], config, pack=partial(pack, cache), under=image, cache=cache)


def remove_application(
    image: str, packed: ApplicationLayer, image_spec: ImageSpec, engine: docker.APIClient, cache: Cache
) -> str:
    """Return the id of a new, untagged image of the environment below a payload. The two share their layers."""
    inherited = images.settings(engine, image)
    added_labels = labels.application_labels(packed)
    inherited |= {
        "Env": [entry for entry in inherited["Env"] if entry.partition("=")[0] not in packed.variables],
        "Volumes": {location: {} for location in inherited.get("Volumes", ()) if location not in SCRATCH},
        "Labels": {key: value for key, value in inherited["Labels"].items() if key not in added_labels},
    }
    config, signature = config_of(image_spec, inherited), labels.signature(image_spec.labels)
    return load(engine, [], config, pack=partial(pack, cache), under=image, cache=cache, without_top=signature)
