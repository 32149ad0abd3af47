"""`envbuild make`. The modules for --all and --prefix are imported only when needed, to keep start-up fast."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.make_output import print_image
from envbuild.cli.options import (
    BatchOptions,
    HoldOption,
    ImageListOptions,
    LockOptions,
    NoVerifyOption,
    RegistryOption,
    RequireGpuOption,
    TagOption,
    with_options,
)
from envbuild.cli.output import JsonOption
from envbuild.cli.prepare import prepare_resolution
from envbuild.cli.progress import open_services
from envbuild.errors import BadInput
from envbuild.model.options import Options
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.make import make_image
from envbuild.pipeline.registry import chosen_registry, required_registry


# The request's own options, such as --gpu, are declared by the fields of `Options`.
@with_options
def make(
    options: Options,
    locking: LockOptions,
    listing: ImageListOptions,
    batch: BatchOptions,
    tag: TagOption = None,
    registry: RegistryOption = None,
    push: Annotated[bool, typer.Option("--push", help="Publish the image if it passes the checks.")] = False,
    hold: HoldOption = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Ignore existing images and cached layers.")] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="If a package fails its checks, add or change packages in the lock.")
    ] = False,
    no_verify: NoVerifyOption = False,
    require_gpu: RequireGpuOption = False,
    prefix: Annotated[
        Path | None,
        typer.Option("--prefix", metavar="DIR", help="Install into a directory, with no engine. Linux only."),
    ] = None,
    trust_code: Annotated[
        bool,
        typer.Option("--trust-code", help="With --prefix, allow local packages to be built directly on this machine."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    if prefix and (push or registry or batch.every):
        raise BadInput(
            "--prefix makes one directory and no image, so it cannot be used with --push, --registry or --all."
        )
    if batch.every and (options != Options(matrix=options.matrix) or locking.lock or tag):
        raise BadInput(
            "--all takes its requests, locks and tags from the list. Name the list with --images FILE, and some of its "
            "images with --only NAME,NAME."
        )
    if not batch.every and (listing != ImageListOptions() or batch != BatchOptions()):
        raise BadInput("--images, --only, --summary, --junit and --free are for a list of images. Add --all.")
    if repair and (locking.lock or locking.locked or batch.every or prefix):
        raise BadInput(
            "--repair changes a project's lock, so it cannot be used with --lock, --locked, --all or --prefix."
        )
    settings = MakeSettings(
        tag=tag,
        rebuild=rebuild,
        repair=repair,
        verify=not no_verify,
        require_gpu=require_gpu,
        push=push,
        hold=hold,
    )
    settings.check(offline=locking.offline)

    find_registry = required_registry if push else chosen_registry
    with open_services(offline=locking.offline) as services:
        if batch.every:
            from envbuild.ci.making import make_list
            from envbuild.cli.image_list import print_outcomes, read_list

            settings = replace(settings, registry=find_registry(registry, services, Path()))
            listed = read_list(listing, options.matrix, services, must_be_yours=push)
            outcomes = make_list(
                listed.entries, settings, services, free=batch.free, locked=locking.locked, junit=batch.junit
            )
            print_outcomes("Images", listed, outcomes, summary=listing.summary, as_json=as_json)
            return

        # --prefix builds sources on this machine, so it never acts on detected requirements that nobody reviewed.
        resolution = prepare_resolution(options, locking, services, detect=not prefix)
        if prefix:
            from envbuild.cli.prefix import print_installed
            from envbuild.pipeline.prefix.install import make_prefix

            if resolution.project.application:
                services.reporter.warn(
                    "`copy`, `command` and `env` apply only to images, so they are ignored with --prefix."
                )
            print_installed(
                make_prefix(resolution, prefix, settings, trust_code=trust_code), resolution, as_json=as_json
            )
        else:
            settings = replace(settings, registry=find_registry(registry, services, resolution.project))
            print_image(make_image(resolution, settings), as_json=as_json)
