"""`envbuild push`."""

from typing import Annotated

import typer

from envbuild.cli.made import print_made
from envbuild.cli.options import HoldOption, RegistryOption, RequireGpuOption
from envbuild.cli.output import JsonOption
from envbuild.cli.progress import open_services
from envbuild.pipeline.make import MakeOptions
from envbuild.pipeline.make.push import push_image
from envbuild.pipeline.registry import needed_registry


def push(
    image: Annotated[str, typer.Argument(help="A local image that envbuild made.")],
    registry: RegistryOption = None,
    require_gpu: RequireGpuOption = False,
    hold: HoldOption = False,
    as_json: JsonOption = False,
) -> None:
    with open_services() as services:
        address = needed_registry(registry, services.reporter)
        options = MakeOptions(require_gpu=require_gpu, registry=address, push=True, hold=hold, reverify=False)
        print_made(push_image(image, options, services), None, services, as_json=as_json)
