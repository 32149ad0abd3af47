"""`envbuild pull`."""

import re
import shlex

from envbuild.cli.make_output import print_image
from envbuild.cli.options import LockOptions, NoVerifyOption, RegistryOption, RequireGpuOption, TagOption, with_options
from envbuild.cli.output import JsonOption
from envbuild.cli.prepare import prepare_resolution
from envbuild.cli.progress import open_services
from envbuild.errors import BadInput
from envbuild.model.options import Options
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.make import make_image
from envbuild.pipeline.registry import required_registry
from envbuild.runtime.engine.images import check_reference

_TAG = re.compile(
    r"(?:(?P<repository>\S+/\S+):)?(?P<frameworks>[\w.-]+)-(?:cpu|cuda(?P<cuda>[\d.]+))-py(?P<python>3\.\d+)"
    r"(?P<additions>-[\w-]+)?"
)


@with_options
def pull(
    options: Options,
    locking: LockOptions,
    registry: RegistryOption = None,
    tag: TagOption = None,
    no_verify: NoVerifyOption = False,
    require_gpu: RequireGpuOption = False,
    as_json: JsonOption = False,
) -> None:
    if locking.offline:
        raise BadInput(
            "`pull` needs the network. `envbuild make --offline` uses an image that is already on this machine."
        )
    for spec in options.specs:
        _refuse_tag(spec)
    if tag is not None:
        check_reference(tag)
    with open_services() as services:
        resolution = prepare_resolution(options, locking, services)
        address = required_registry(registry, services, resolution.project)
        settings = MakeSettings(
            tag=tag, verify=not no_verify, require_gpu=require_gpu, registry=address, pull_only=True
        )
        print_image(make_image(resolution, settings), as_json=as_json)


def _refuse_tag(spec: str) -> None:
    """Reject an image tag that was given in place of a request, as for `docker pull`, and suggest the right command."""
    if not (tag := _TAG.fullmatch(spec)):
        return
    words = ["envbuild", "pull", *map(_as_spec, tag["frameworks"].split("-"))]
    words += ["--cuda", tag["cuda"]] if tag["cuda"] else ["--cpu"]
    words += ["--python", tag["python"]]
    if tag["repository"]:
        words += ["--registry", tag["repository"]]
    raise BadInput(
        f"{spec} is a tag. `pull` takes a request or --lock FILE, so that it can check what it gets; "
        "use `docker pull` to fetch a tag without checks.",
        [] if tag["additions"] else [shlex.join(words)],
    )


def _as_spec(word: str) -> str:
    return f"torch{word}" if word in ("vision", "audio") else re.sub(r"(?=\d)", "==", word, count=1)
