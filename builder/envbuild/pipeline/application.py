"""Images with an application layer: finding an existing one, adding the layer, and removing it after a pull."""

from dataclasses import replace

from envbuild.errors import RegistryError, UnknownVersion
from envbuild.image.build.application import add_application, remove_application
from envbuild.image.render import render
from envbuild.model import labels
from envbuild.model.location import some_of
from envbuild.pipeline import provenance
from envbuild.pipeline.image import Image, MakeSettings, inspect_image
from envbuild.pipeline.obtain import find_image, pull_image
from envbuild.pipeline.project import Project
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Locked
from envbuild.pipeline.verify import required_imports
from envbuild.project.files.origin import converted_to_crlf


def existing_application(query: ImageQuery, settings: MakeSettings) -> Image | None:
    """Find or pull an image with exactly this environment and application layer."""
    if settings.rebuild or settings.repair:
        return None
    query, project, registry = replace(query, exact=True), query.resolution.project, settings.registry
    local = None if settings.pull_only else find_image(query, registry)
    # Files that are not copied do not affect the tag, but they can change what the project imports.
    if local and local.labels.get(labels.IMPORTS, "") == _imports_label(project):
        return local
    if not (registry and isinstance(query.resolution, Locked)) or query.services.offline:
        return None
    if settings.pull_only:
        if pulled := pull_image(query, registry):
            return pulled
        raise UnknownVersion(
            f"{registry} has no image of this lock with these files, this commit and this command. Check out the "
            "commit that was pushed and remove any extra files that `copy` selects, or build with `envbuild make`."
            + _line_ending_advice(project)
        )

    # Adding a layer to a local environment is quicker than pulling. A push still pulls, to avoid a duplicate image.
    if not settings.push and find_image(query.without_application(), registry):
        return None
    try:
        return pull_image(query, registry)
    except RegistryError as error:
        query.services.reporter.warn(f"{error.message} The project is added here instead.")
        return None


def add_layer(environment: Image, query: ImageQuery) -> Image:
    """Return a new image that has the query's application layer on top of the environment's image."""
    services, layer = query.services, query.archives.application
    assert layer
    imports = _imports_label(query.resolution.project)
    with services.reporter.step("Add the project"):
        image_id = add_application(environment.id, layer, services.engine, services.cache, imports)
    provenance.inherit(services.cache, image_id, parent=environment.id)
    image = inspect_image(image_id, "built", query)
    return replace(image, warnings=environment.warnings, repairs=environment.repairs)


def extract_environment(image: Image, query: ImageQuery, settings: MakeSettings) -> Image | None:
    """Create the environment's image from the lower layers of a pulled image, unless the engine already has it."""
    resolution, services, layer = query.resolution, query.services, query.archives.application
    assert layer
    if not isinstance(resolution, Locked) or find_image(query.without_application(), settings.registry):
        return None
    spec = render(resolution.lock, query.archives.packages)
    image_id = remove_application(image.id, layer, spec, services.engine, services.cache)
    provenance.inherit(services.cache, image_id, parent=image.id)
    return inspect_image(image_id, image.source, query.without_application())


def _imports_label(project: Project) -> str:
    return labels.imports_label(required_imports(project))


def _line_ending_advice(project: Project) -> str:
    if not (converted := converted_to_crlf(project.root)):
        return ""
    return (
        f" These files have Windows line endings (CRLF) here, and LF in the commit: {some_of(converted, 3)}. "
        "Clone with `git clone -c core.autocrlf=false`, or commit `* text=auto eol=lf` in .gitattributes."
    )
