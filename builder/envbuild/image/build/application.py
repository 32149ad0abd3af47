"""Adding the application layer (a project's files, command and variables) to an image, and removing it again."""

from functools import partial

import docker

from envbuild.cache.content import Cache
from envbuild.image.build.disk import check_room
from envbuild.image.build.image import settings_of, tar_stream
from envbuild.model import labels, oci
from envbuild.model.application import SCRATCH, WORKDIR, ApplicationLayer
from envbuild.model.image_spec import ImageSpec
from envbuild.runtime.engine import images
from envbuild.runtime.engine.client import room_for
from envbuild.runtime.engine.load import load


def add_application(
    image: str, application: ApplicationLayer, engine: docker.APIClient, cache: Cache, imports: str = ""
) -> str:
    """Add the application layer to an image in the engine, and return the ID of the new, untagged image.

    The environment's layers need not be in the cache. `imports` is the value of the `envbuild.imports` label.
    """
    check_room(room_for(engine, application.layer.size))
    inspected = images.inspect(engine, image)
    inherited = images.inherited_settings(inspected)
    added_labels = labels.application_labels(application)
    if imports or labels.IMPORTS in inherited["Labels"]:
        added_labels[labels.IMPORTS] = imports
    settings = oci.extend_settings(
        inherited,
        variables=application.variables,
        workdir=WORKDIR,
        command=application.command or inspected["Config"]["Cmd"],
        labels=added_labels,
    )
    settings["Volumes"] = inherited.get("Volumes", {}) | {path: {} for path in SCRATCH}
    return load(
        engine,
        [(labels.signature(settings["Labels"]), cache.path(application.layer.sha256))],
        settings,
        architecture=inspected["Architecture"],
        pack=partial(tar_stream, cache),
        base_image=image,
        cache=cache,
    )


def remove_application(
    image: str, application: ApplicationLayer, image_spec: ImageSpec, engine: docker.APIClient, cache: Cache
) -> str:
    """Return the ID of a new, untagged image that has all of an image's layers except the application layer."""
    inherited = images.inherited_settings(images.inspect(engine, image))
    added_labels = labels.application_labels(application)
    inherited |= {
        "Env": [entry for entry in inherited["Env"] if entry.partition("=")[0] not in application.variables],
        "Volumes": {path: {} for path in inherited.get("Volumes", ()) if path not in SCRATCH},
        "Labels": {key: value for key, value in inherited["Labels"].items() if key not in added_labels},
    }
    return load(
        engine,
        [],
        settings_of(image_spec, inherited),
        architecture=image_spec.platform.architecture,
        pack=partial(tar_stream, cache),
        base_image=image,
        cache=cache,
        without_top=labels.signature(image_spec.labels),
    )
