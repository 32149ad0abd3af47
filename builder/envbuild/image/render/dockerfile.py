"""The Dockerfile and build context that build the same image as `make`, derived from the image spec's layers."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, count, takewhile

from envbuild.frameworks import profile
from envbuild.image.render import render, templates
from envbuild.model.application import SCRATCH, ApplicationLayer
from envbuild.model.image_spec import Archive, BuildStep, ImageSpec, Layer, Text, with_ancestors
from envbuild.model.labels import application_labels, tag_of
from envbuild.model.lock import Code, Lock, LockedFile

Context = dict[str, str | LockedFile | Archive]
"""The files of a build context by relative path: texts, downloads, and archives that the host must pack."""

_Names = tuple[str, ...]


@dataclass(frozen=True)
class _Stage:
    """A FROM instruction and the instructions that follow it."""

    name: str | None
    start: str
    """The earlier stage or the image that follows FROM."""
    additions: list[str]
    """The instructions that add layers to `start`."""
    step: BuildStep | None = None
    """The build step that runs in the stage, if any."""


def dockerfile(lock: Lock) -> str:
    """Return the Dockerfile of a lock's image."""
    return _dockerfile(lock, render(lock), None)


def build_context(
    lock: Lock,
    code: Code | None = None,
    application: ApplicationLayer | None = None,
    install_order: Sequence[LockedFile] = (),
) -> Context:
    """Return the Dockerfile of a lock's image and every file that it copies. `render` explains the arguments."""
    image_spec = render(lock, code, install_order=install_order)
    context: Context = {"Dockerfile": _dockerfile(lock, image_spec, application)}
    for layer in with_ancestors(image_spec.layers):
        match layer:
            case Archive():
                context[f"{layer.name}.tar"] = layer
            case Text():
                context[posixpath.basename(layer.location)] = layer.text
            case BuildStep():
                context |= layer.inputs
    if application:
        context[application.layer.filename] = application.layer
    return context


def _dockerfile(lock: Lock, image_spec: ImageSpec, application: ApplicationLayer | None) -> str:
    labels = image_spec.labels | (application_labels(application) if application else {})
    profiles = [profile(framework.name) for framework in lock.environment.frameworks]
    packages = [name for known in profiles for name in (known.module, *known.binaries, *known.companions) if name]
    values = {
        "environment": lock.environment,
        "base": lock.base,
        "image": image_spec,
        "stages": _stages(image_spec),
        "input_directories": _input_directories,
        "framework_packages": packages,
        "application": application,
        "volumes": SCRATCH,
        "command": (application and application.command) or image_spec.command,
        "labels": labels,
        "tag": tag_of(labels),
    }
    return templates.fill("Dockerfile", values)


def _stages(image_spec: ImageSpec) -> list[_Stage]:
    """Return a stage for each build step, stages for the layers that several steps share, and the final stage."""
    steps = [layer for layer in with_ancestors(image_spec.layers) if isinstance(layer, BuildStep)]
    stacks = [_names(layers) for layers in (*(step.parents for step in steps), image_spec.layers)]
    # A step that works in place ends with its parents and its own layer, so later stages can start from it.
    in_place = [step for step in steps if step.result == step.location]
    shared = {_common_start(*pair) for pair in combinations(stacks, 2)} - {_names(step.parents) for step in in_place}

    stages: list[_Stage] = []
    holders: dict[_Names, str] = {(): "own-image" if image_spec.base_image else "scratch"}

    def stage_with(layers: Sequence[Layer], name: str | None, step: BuildStep | None = None) -> _Stage:
        held = max((names for names in holders if names == _names(layers[: len(names)])), key=len)
        return _Stage(name, holders[held], [_instruction(layer) for layer in layers[len(held) :]], step)

    def add_shared_stages(layers: Sequence[Layer]) -> None:
        for length in range(1, len(layers) + 1):
            if (names := _names(layers[:length])) in shared:
                stage = stage_with(layers[:length], name := _unused_name(f"with-{names[-1]}", stages))
                if len(stage.additions) > 1:
                    stages.append(stage)
                    holders[names] = name

    for step in steps:
        add_shared_stages(step.parents)
        stages.append(stage_with(step.parents, step.name, step))
        if step in in_place:
            holders[_names([*step.parents, step])] = step.name
    add_shared_stages(image_spec.layers)
    return [*stages, stage_with(image_spec.layers, None)]


def _instruction(layer: Layer) -> str:
    match layer:
        case Archive():
            return f"ADD {layer.name}.tar /"
        case Text():
            return f"COPY {posixpath.basename(layer.location)} {layer.location}"
        case BuildStep():
            return f"COPY --from={layer.name} {layer.result} {layer.location}"


def _input_directories(step: BuildStep) -> list[str]:
    """Return the deepest directories of the context that hold a step's inputs, one for each top-level directory."""
    by_top: dict[str, list[str]] = {}
    for path in step.inputs:
        by_top.setdefault(path.partition("/")[0], []).append(posixpath.dirname(path))
    return [posixpath.commonpath(directories) for directories in by_top.values()]


def _names(layers: Sequence[Layer]) -> _Names:
    return tuple(layer.name for layer in layers)


def _common_start(first: _Names, second: _Names) -> _Names:
    return tuple(name for name, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _unused_name(name: str, stages: Sequence[_Stage]) -> str:
    candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if all(stage.name != candidate for stage in stages))
