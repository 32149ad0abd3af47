"""`make --prefix`: a lock installed into a folder and verified there, with no engine."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from builder.build.disk import check_room, size_of
from builder.build.layers import Item, LayerCache, key_of
from builder.build.overlaps import Overlaps
from builder.errors import BadInput
from builder.events import Reporter
from builder.make import MakeOptions
from builder.make.verification import expectations_of, with_projects_imports
from builder.model.blueprint import Archive
from builder.model.environment import Environment
from builder.model.expectations import Expectations
from builder.model.labels import labels_for
from builder.model.lock import Lock, LockedFile
from builder.model.report import Check, Report
from builder.prefix import host
from builder.prefix.folder import check_folder, installed_lock, installed_steps, replacing
from builder.prefix.layers import extract, run_step
from builder.project import Goal, obtain_lock
from builder.project.code import with_code
from builder.project.locking import offering_alternatives
from builder.render.prefix import Installation, installation
from builder.services import Services
from builder.verify.suite import verify_target
from builder.verify.target import open_interpreter


@dataclass(frozen=True)
class Installed:
    folder: Path
    source: Literal["built", "local"]
    """One that was built and then failed its checks is no longer there."""
    environment: Environment
    report: Report
    warnings: tuple[str, ...]


class _Rejected(Exception):
    """Undoes an installation that failed its checks."""


def make_prefix(goal: Goal, folder: Path, options: MakeOptions, services: Services) -> Installed:
    """Install the goal into a folder and verify it there. If that fails, the folder is as it was."""
    glibc = host.glibc_minor()
    folder = folder.expanduser().resolve()
    if options.tag:
        raise BadInput("--tag names an image, and --prefix makes none. Leave one of them out.")
    options.check_for(goal, offline=services.offline)
    _check_trust(goal, options)
    check_folder(folder)
    goal = replace(goal, payload=None)  # a folder has no command, so what that imports is not needed
    expected = with_projects_imports(expectations_of(goal, options, services), goal, services)

    store, reporter = services.store, services.reporter
    turn = f"prefix-{hashlib.sha256(bytes(folder)).hexdigest()}"
    with store.in_use(), store.producing(turn), offering_alternatives(goal):
        builds_own = bool(goal.own_folders)
        held = None if options.rebuild or builds_own else installed_lock(folder)
        lock = held if held and goal.is_labelled(labels_for(held)) else obtain_lock(goal, services)
        host.check_glibc(lock, glibc)
        warnings = tuple(host.advice(lock, services.matrix))
        for warning in warnings:
            reporter.warn(warning)
        steps = None if builds_own else _steps_digest(installation(lock, PurePosixPath(folder)))
        if lock == held and steps == installed_steps(folder):
            report = _verify(folder, lock, expected, options, services)
            return Installed(folder, "local", lock.environment, report, warnings)

        code, checkout = (
            (with_code(goal, store, reporter).code, str(goal.root.resolve())) if builds_own else (None, None)
        )
        cache = LayerCache(store, services.sources, lock.snapshots, reporter, rebuild=options.rebuild)
        _fetch(installation(lock, PurePosixPath(folder), code), cache)
        overlaps = Overlaps(lock, cache)
        plan = installation(lock, PurePosixPath(folder), code, checkout, overlaps.install_order)
        check_folder(folder)  # again, after what may have been minutes
        with suppress(_Rejected), replacing(folder, reporter, steps=steps):
            _install(plan, cache, overlaps, reporter)
            report = _verify(folder, lock, expected, options, services)
            if report.level == "failed":
                raise _Rejected
        return Installed(folder, "built", lock.environment, report, warnings)


def _steps_digest(plan: Installation) -> str:
    """Hash the scripts and files of an installation. Another release of envbuild may install one lock differently."""
    return hashlib.sha256(json.dumps([[key_of(layer) for layer in plan.layers], plan.files]).encode()).hexdigest()


def _check_trust(goal: Goal, options: MakeOptions) -> None:
    """Refuse to build local packages on this machine unless the user allows it. Without them it is incomplete."""
    if (names := list(goal.own_folders)) and not options.trust_code:
        skip = " ".join(f"--without {name}" for name in names)
        raise BadInput(
            f"Building {', '.join(names)} would run the project's code on this machine, with no container. Add "
            f"--trust-code if you trust it. To skip what a dependency file asks for, add {skip}."
        )


def _fetch(plan: Installation, cache: LayerCache) -> None:
    items: list[Item] = []
    for layer in plan.layers:
        if isinstance(layer, Archive):
            items.append(layer)
        else:
            items += [entry for entry in layer.inputs.values() if isinstance(entry, LockedFile)]
    in_store, in_folder = sum(map(size_of, cache.missing(items))), sum(map(size_of, plan.layers))
    check_room([(cache.store.root, in_store), (Path(plan.folder), in_folder)])
    cache.get_all(items)


def _install(plan: Installation, cache: LayerCache, overlaps: Overlaps, reporter: Reporter) -> None:
    for layer in plan.layers:
        if isinstance(layer, Archive):
            with reporter.step(f"Install {layer.name}"):
                extract(cache.get(layer), plan)
        else:
            run_step(layer, plan, cache, overlaps)
    for name, text in plan.files.items():
        path = Path(plan.folder, name)
        path.parent.mkdir(exist_ok=True)
        path.touch(0o777 if text.startswith("#!") else 0o666)
        path.write_text(text, encoding="utf-8")


def _verify(folder: Path, lock: Lock, expected: Expectations, options: MakeOptions, services: Services) -> Report:
    """Verify the folder through bin/python, so that the activation script is checked too."""
    if not options.verify:
        return Report("unverified")
    try:
        target = open_interpreter(str(folder))
    except BadInput:
        detail = f"{folder}/bin/python does not start. The host's glibc may be too old, or the disk mounted noexec"
        return Report("failed", (Check("python", "failed", detail),))
    return verify_target(
        target,
        matrix=services.matrix,
        lock=lock,
        expected=expected,
        require_gpu=options.require_gpu,
        reporter=services.reporter,
    )
