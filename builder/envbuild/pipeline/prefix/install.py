"""Installing a lock into a directory and verifying it there, for `make --prefix`."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from envbuild.cache.records import name_for
from envbuild.checks.suite import verify_target
from envbuild.checks.target import open_interpreter
from envbuild.errors import BadInput
from envbuild.image.build.disk import check_room, size_of
from envbuild.image.build.layers import Item, LayerCache, key_of
from envbuild.image.build.overlaps import Overlaps
from envbuild.image.render.prefix import Installation, installation
from envbuild.model.environment import Environment
from envbuild.model.expectations import Expectations
from envbuild.model.image_spec import Archive
from envbuild.model.labels import labels_for
from envbuild.model.lock import Lock, LockedFile
from envbuild.model.report import Check, Report
from envbuild.pipeline.image import MakeSettings
from envbuild.pipeline.lock import ensure_locked, offering_alternatives
from envbuild.pipeline.packing import pack
from envbuild.pipeline.prefix import host
from envbuild.pipeline.prefix.directory import check_directory, installed_lock, installed_steps, replacing
from envbuild.pipeline.prefix.layers import extract, run_step
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.resolution import Resolution
from envbuild.pipeline.verify import expectations, required_imports
from envbuild.services import Services
from envbuild.util.reporter import Reporter


@dataclass(frozen=True)
class Installed:
    """The result of installing an environment into a directory."""

    directory: Path
    source: Literal["built", "local"]
    """`local` if the directory was up to date. A `built` environment that failed its checks has been removed again."""
    environment: Environment
    report: Report
    warnings: tuple[str, ...]


class _Rejected(Exception):
    """Raised to undo an installation that failed its checks."""


def make_prefix(
    resolution: Resolution, directory: Path, settings: MakeSettings, *, trust_code: bool = False
) -> Installed:
    """Install an environment into a directory and verify it there. If either fails, the directory is restored."""
    glibc = host.glibc_minor()
    directory = directory.expanduser().resolve()
    if settings.tag:
        raise BadInput("--tag names an image, but --prefix does not make an image. Leave one of them out.")
    settings.check_for(resolution)
    _check_trust(resolution, trust_code=trust_code)
    check_directory(directory)
    resolution = resolution.without_application()  # a directory has no default command, so its imports are not required
    services = resolution.project.services
    expected = expectations(resolution, settings, required_imports(resolution.project))

    cache, reporter = services.cache, services.reporter
    with cache.in_use(), cache.producing(name_for("prefix", str(directory))), offering_alternatives(resolution):
        has_local_packages = bool(resolution.local_packages)  # they are built again each time
        installed = None if settings.rebuild or has_local_packages else installed_lock(directory)
        if installed and ImageQuery(resolution).matches_exactly(labels_for(installed)):
            lock = installed
        else:
            lock = ensure_locked(resolution).lock
        host.check_glibc(lock, glibc)
        warnings = tuple(host.advice(lock, services.matrix))
        for warning in warnings:
            reporter.warn(warning)
        steps = None if has_local_packages else _steps_digest(installation(lock, PurePosixPath(directory)))
        if lock == installed and steps == installed_steps(directory):
            report = _verify(directory, lock, expected, settings, services)
            return Installed(directory, "local", lock.environment, report, warnings)

        code = pack(resolution, reporter).packages if has_local_packages else None
        checkout = str(resolution.project.root.resolve()) if has_local_packages else None
        layer_cache = LayerCache(cache, services.sources, lock.snapshots, reporter, rebuild=settings.rebuild)
        _fetch(installation(lock, PurePosixPath(directory), code), layer_cache)
        overlaps = Overlaps(lock, layer_cache)
        plan = installation(lock, PurePosixPath(directory), code, checkout, overlaps.install_order)
        check_directory(directory)  # again, since the downloads may have taken minutes
        with suppress(_Rejected), replacing(directory, reporter, steps=steps):
            _install(plan, layer_cache, overlaps, reporter)
            report = _verify(directory, lock, expected, settings, services)
            if report.level == "failed":
                raise _Rejected
        return Installed(directory, "built", lock.environment, report, warnings)


def _steps_digest(plan: Installation) -> str:
    """Hash the scripts and files of an installation. Another release of envbuild may install one lock differently."""
    return hashlib.sha256(json.dumps([[key_of(layer) for layer in plan.layers], plan.files]).encode()).hexdigest()


def _check_trust(resolution: Resolution, *, trust_code: bool) -> None:
    """Reject a project with local packages unless the user allows their build scripts to run on this machine."""
    if (names := list(resolution.local_packages)) and not trust_code:
        skip = " ".join(f"--without {name}" for name in names)
        raise BadInput(
            f"Building {', '.join(names)} would run the project's code on this machine, with no container. Add "
            f"--trust-code if you trust it. To skip what a dependency file asks for, add {skip}."
        )


def _fetch(plan: Installation, layer_cache: LayerCache) -> None:
    """Check the disk space, and put the installation's downloads and archives into the cache."""
    items: list[Item] = []
    for layer in plan.layers:
        if isinstance(layer, Archive):
            items.append(layer)
        else:
            items += [entry for entry in layer.inputs.values() if isinstance(entry, LockedFile)]
    in_cache, in_directory = sum(map(size_of, layer_cache.missing(items))), sum(map(size_of, plan.layers))
    check_room([(layer_cache.cache.root, in_cache), (Path(plan.directory), in_directory)])
    layer_cache.get_all(items)


def _install(plan: Installation, layer_cache: LayerCache, overlaps: Overlaps, reporter: Reporter) -> None:
    for layer in plan.layers:
        if isinstance(layer, Archive):
            with reporter.step(f"Install {layer.name}"):
                extract(layer_cache.get(layer), plan)
        else:
            run_step(layer, plan, layer_cache, overlaps)
    for name, text in plan.files.items():
        path = Path(plan.directory, name)
        path.parent.mkdir(exist_ok=True)
        path.touch(0o777 if text.startswith("#!") else 0o666)
        path.write_text(text, encoding="utf-8")


def _verify(directory: Path, lock: Lock, expected: Expectations, settings: MakeSettings, services: Services) -> Report:
    """Verify the directory through bin/python, so that the activation script is checked too."""
    if not settings.verify:
        return Report("unverified")
    try:
        target = open_interpreter(str(directory))
    except BadInput:
        detail = f"{directory}/bin/python does not start. The host's glibc may be too old, or the disk may be noexec"
        return Report("failed", (Check("python", "failed", detail),))
    return verify_target(
        target,
        matrix=services.matrix,
        lock=lock,
        expected=expected,
        require_gpu=settings.require_gpu,
        reporter=services.reporter,
    )
