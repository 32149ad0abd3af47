"""`envbuild push`."""

from pathlib import Path
from typing import Annotated

import typer

from envbuild.cli.make_output import print_image
from envbuild.cli.options import HoldOption, RegistryOption, RequireGpuOption
from envbuild.cli.output import JsonOption
from envbuild.cli.progress import open_services
from envbuild.pipeline.push import open_image, push_image
from envbuild.pipeline.registry import required_registry


def push(
    image: Annotated[str, typer.Argument(help="A local image that envbuild made.")],
    registry: RegistryOption = None,
    require_gpu: RequireGpuOption = False,
    hold: HoldOption = False,
    as_json: JsonOption = False,
) -> None:
    with open_services() as services:
        address = required_registry(registry, services, Path())
        pushed = push_image(open_image(image, Path(), services), address, require_gpu=require_gpu, hold=hold)
        print_image(pushed, as_json=as_json, with_plan=False)
