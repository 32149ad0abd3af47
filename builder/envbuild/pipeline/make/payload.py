"""Getting an image that carries a project: it is here or in the registry, or its layer is laid on its environment."""

from dataclasses import replace

from envbuild.errors import RegistryError, UnknownVersion
from envbuild.image.build.application import add_application, remove_application
from envbuild.image.render import render
from envbuild.model import labels
from envbuild.model.location import some_of
from envbuild.pipeline import Goal
from envbuild.pipeline.make import provenance
from envbuild.pipeline.make.obtain import Obtained, find_image, pull_image
from envbuild.pipeline.make.options import MakeOptions
from envbuild.pipeline.make.verification import required_imports
from envbuild.pipeline.publish.matching import Matcher
from envbuild.project.files.origin import converted_to_crlf
from envbuild.runtime.engine import images
from envbuild.services import Services


def existing_image(goal: Goal, options: MakeOptions, services: Services) -> Obtained | None:
    """Find or pull the image of exactly this environment and payload."""
    matcher, registry = Matcher(goal, services, exact=True), options.registry
    if options.rebuild or options.repair:
        return None
    if not options.pull_only and (image := find_image(matcher, registry, services)):
        # Files that are not copied have no part in the tag, and may have changed what the project imports.
        recorded = images.labels_of(images.inspect(services.engine, image)).get(labels.IMPORTS, "")
        if recorded == _imports_label(goal, services):
            return Obtained(image, "local")
    if not (registry and goal.lock) or services.offline:
        return None
    if options.pull_only:
        if pulled := pull_image(matcher, registry, services):
            return pulled
        raise UnknownVersion(
            f"{registry} has no image of this lock with these files, this commit and this command. Check out what was "
            "pushed, with no other files that `copy` takes; or build it with `envbuild make`."
            + _line_ending_advice(goal)
        )

    # Where the environment is here, adding a layer is quicker than asking. But a push should find what it would repeat.
    environment = replace(matcher, goal=replace(goal, packed=None))
    if not options.push and find_image(environment, registry, services):
        return None
    try:
        return pull_image(matcher, registry, services)
    except RegistryError as error:
        services.reporter.warn(f"{error.message} The project is added here instead.")
        return None


def _line_ending_advice(goal: Goal) -> str:
    if not (converted := converted_to_crlf(goal.root)):
        return ""
    return (
        f" These files have Windows line endings (CRLF) here, and LF in the commit: {some_of(converted, 3)}. "
        "Clone with `git clone -c core.autocrlf=false`, or commit `* text=auto eol=lf` in .gitattributes."
    )


def with_layer(environment: str, goal: Goal, services: Services) -> str:
    """Lay the goal's payload on the image of its environment, and return the new image's id."""
    assert goal.packed
    imports = _imports_label(goal, services)
    with services.reporter.step("Add the project"):
        image = add_application(environment, goal.packed, services.engine, services.cache, imports)
    provenance.hand_on(services.cache, environment, image)
    return image


def _imports_label(goal: Goal, services: Services) -> str:
    return labels.imports_label(required_imports(goal, services))


def environment_below(image: str, goal: Goal, options: MakeOptions, services: Services) -> str | None:
    """Make the environment of a pulled image an image of its own, which `run` and the next edit can use.

    Return the new image's id, or None if the engine has that environment already.
    """
    assert goal.packed and goal.lock
    if find_image(Matcher(replace(goal, packed=None), services, exact=True), options.registry, services):
        return None
    environment = remove_application(image, goal.packed, render(goal.lock, goal.code), services.engine, services.cache)
    provenance.hand_on(services.cache, image, environment)
    return environment
