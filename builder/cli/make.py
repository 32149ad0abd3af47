"""`envbuild make`. What --all and --prefix need is imported when they are given, since asking again must be quick."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from builder.cli.goal import load_goal
from builder.cli.made import print_made
from builder.cli.options import (
    AllOptions,
    HoldOption,
    ListOptions,
    LockOptions,
    NoVerifyOption,
    RegistryOption,
    RequireGpuOption,
    TagOption,
    VerboseOption,
    with_options,
)
from builder.cli.output import JsonOption
from builder.cli.progress import open_services
from builder.engine.images import check_reference
from builder.errors import BadInput
from builder.make import MakeOptions
from builder.make import make as make_image
from builder.project.goal import Project
from builder.project.registry import chosen_registry, needed_registry
from builder.request import Request
from builder.services import Services
from builder.workspace.exported_tags import update_exports


@with_options
def make(
    request: Request,
    locking: LockOptions,
    listing: ListOptions,
    batch: AllOptions,
    tag: TagOption = None,
    registry: RegistryOption = None,
    push: Annotated[bool, typer.Option("--push", help="Publish it, if it passes the checks.")] = False,
    hold: HoldOption = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Ignore the images and layers that exist.")] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Change the project's lock if a package does not work in the image.")
    ] = False,
    no_verify: NoVerifyOption = False,
    require_gpu: RequireGpuOption = False,
    prefix: Annotated[
        Path | None,
        typer.Option("--prefix", metavar="DIR", help="Install into a directory, with no engine. Linux only."),
    ] = None,
    verbose: VerboseOption = False,
    trust_code: Annotated[
        bool, typer.Option("--trust-code", help="With --prefix, build the project's own packages on this machine.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    if tag is not None:
        check_reference(tag)
    if prefix and (push or registry or batch.every):
        raise BadInput("--prefix makes one directory and no image, so --push, --registry and --all do not go with it.")
    if batch.every and (request != Request(matrix=request.matrix) or locking.lock or tag):
        raise BadInput(
            "--all takes its requests, locks and tags from the list. Name the list with --images FILE, and some of its "
            "images with --only NAME,NAME."
        )
    if not batch.every and (listing != ListOptions() or batch != AllOptions()):
        raise BadInput("--images, --only, --summary, --junit and --free are for a list of images. Add --all.")
    if repair and (locking.lock or locking.locked or batch.every or prefix):
        raise BadInput("--repair changes a project's lock for its image. Leave out --lock, --locked, --all, --prefix.")
    options = MakeOptions(
        tag=tag,
        rebuild=rebuild,
        repair=repair,
        verify=not no_verify,
        require_gpu=require_gpu,
        push=push,
        hold=hold,
        trust_code=trust_code,
    )
    options.check(offline=locking.offline)

    with open_services(offline=locking.offline, verbose=verbose) as services:
        if batch.every:
            from builder.batch.making import make_list
            from builder.cli.image_list import print_outcomes, read_list

            options = _with_registry(options, registry, None, services)
            listed = read_list(listing, request.matrix, services, must_be_yours=push)
            outcomes = make_list(
                listed.entries, options, services, free=batch.free, locked=locking.locked, junit=batch.junit
            )
            print_outcomes("Images", listed, outcomes, summary=listing.summary, as_json=as_json)
            return

        # --prefix builds sources on this machine, so it takes only a request that a person has written or seen.
        goal = load_goal(request, locking, services, for_this_machine=True, may_survey=not prefix)
        if prefix:
            from builder.cli.prefix import print_installed
            from builder.prefix.install import make_prefix

            if goal.payload:
                services.reporter.warn("`copy`, `command` and `env` are for images. The directory gets none of them.")
            print_installed(make_prefix(goal, prefix, options, services), goal, as_json=as_json)
        else:
            options = _with_registry(options, registry, goal.project, services)
            made = make_image(goal, options, services)
            update_exports(goal, made, options, services)
            print_made(made, goal, services, as_json=as_json)


def _with_registry(options: MakeOptions, given: str | None, project: Project | None, services: Services) -> MakeOptions:
    if options.push:
        return replace(options, registry=needed_registry(given, services.reporter, project))
    return replace(options, registry=chosen_registry(given, project))
