"""The verify stage, which runs the checks on an image and remembers the result for this machine."""

from collections.abc import Sequence
from dataclasses import replace

from envbuild.cache import reports
from envbuild.cache.reports import Passes
from envbuild.errors import VerificationFailed, check_argument
from envbuild.model import labels
from envbuild.model.expectations import AS_LOCKED, CodeImport, Expectations
from envbuild.model.machine import VISIBLE, hides_every_gpu
from envbuild.model.report import Check, Report
from envbuild.pipeline.image import Image, MakeSettings
from envbuild.pipeline.project import Project
from envbuild.pipeline.resolution import Locked, Resolution
from envbuild.pipeline.tags import withdraw_if_failed


def verify(image: Image, *, require_gpu: bool = False) -> Report:
    """Check that the image trains, that its packages import, and that it can run the project's code.

    Args:
        image: The result of `build` or `make`.
        require_gpu: Fail unless the image trains on one of this machine's GPUs.

    Returns:
        A passing report. Its `level` is `gpu` if the image trained on a GPU, `gpu-ready` if the GPU libraries were
        checked but no GPU was used, and `cpu` for a CPU image.

    Raises:
        VerificationFailed: A check failed. The error's `report` has the result of every check.
    """
    check_argument(image, Image, "the result of `envbuild.build` or `envbuild.make`")
    with image.services:
        image = withdraw_if_failed(image, run_checks(image, MakeSettings(require_gpu=require_gpu)).report)
    raise_if_failed(image)
    return image.report


def raise_if_failed(image: Image) -> None:
    if image.report.level == "failed":
        failures = "".join(f"\n  {check.name}: {check.detail}" for check in image.report.failures)
        raise VerificationFailed(f"{image.name} failed verification:{failures}", image=image.name, report=image.report)


def run_checks(image: Image, settings: MakeSettings) -> Image:
    """Return the image with a report, which comes from running the checks unless the settings allow a cached one."""
    if not settings.verify:
        failed = ", ".join(check.name for check in last_report(image).failures)
        warnings = (f"When the image was last checked, it failed {failed}.",) if failed else ()
        return replace(image, report=Report("unverified", warnings=warnings))
    if settings.reuse_report and (report := cached_report(image, settings)):
        return replace(image, report=report)

    from envbuild.checks.image import verify_image

    services, expected = image.services, _expectations_of(image, settings)
    report = verify_image(
        services.engine,
        image.id,
        matrix=services.matrix,
        machine=services.machine,
        directory=image.directory,
        require_gpu=settings.require_gpu,
        reporter=services.reporter,
        expected=expected,
    )
    if image.resolution and report.failures:
        report = replace(report, checks=with_advice(report.checks, image.resolution))
    reports.record(services.cache, image.id, services.machine, report)
    _passes(image).record(report, expected)
    return replace(image, report=report)


def last_report(image: Image) -> Report:
    """Return the image's most recent report on this machine, which is `unverified` if there is none."""
    return reports.recall(image.services.cache, image.id, image.services.machine)


def cached_report(image: Image, settings: MakeSettings) -> Report | None:
    """Return an earlier passing report if it covers everything that is now expected. New imports are tried first."""
    expected = _expectations_of(image, settings)
    report = _passes(image).covering(expected)
    if not report or (settings.require_gpu and report.level != "gpu"):
        return None
    return None if failing_imports(image, expected.imports) else report


def failing_imports(image: Image, imports: Sequence[CodeImport]) -> tuple[Check, ...]:
    """Try the imports that have not yet been tried in the image, and return the checks that fail."""
    services, passes = image.services, _passes(image)
    if not (untried := passes.untried(imports)):
        return ()
    from envbuild.checks.image import verify_imports

    verdicts = verify_imports(services.engine, image.id, untried, services.matrix, services.reporter)
    failures = tuple(check for check in verdicts.checks if check.status == "failed")
    if not failures:
        for warning in (*filter(None, (check.warning for check in verdicts.checks)), *verdicts.warnings):
            services.reporter.warn(warning)
        passes.record_imports(untried)
    return failures


def expectations(resolution: Resolution, settings: MakeSettings, imports: tuple[CodeImport, ...]) -> Expectations:
    """Return the packages, GPUs and imports that an environment made for this resolution must support."""
    services, plan = resolution.project.services, resolution.plan
    gpus = plan.request.target(services.machine).gpus if plan else ()
    return Expectations(
        required=resolution.lock.required if isinstance(resolution, Locked) else resolution.plan.lock_spec.required,
        imports=imports,
        capabilities=tuple(sorted({gpu.capability for gpu in gpus if gpu.capability})),
        gpus=settings.gpus or ("none" if hides_every_gpu(services.env.get(VISIBLE)) else None),
    )


def required_imports(project: Project) -> tuple[CodeImport, ...]:
    """Return the imports that the project's image is checked for. `run` checks those of its own command separately."""
    if not (project.has_code or project.application):
        return ()
    from envbuild.pipeline.imports import project_imports

    imports = project_imports(project)
    return (*imports.command, *imports.project) if project.application else imports.project


def with_advice(checks: Sequence[Check], resolution: Resolution) -> tuple[Check, ...]:
    """Add to the failed checks any cause that can be seen in the project's directory, such as an empty submodule."""
    from envbuild.project.files.incomplete import empty_submodules, submodule_advice
    from envbuild.project.readers.console_scripts import console_scripts

    project = resolution.project
    if not (project.has_code or project.application or resolution.local_packages):
        return tuple(checks)
    root = project.root.resolve()
    submodules = empty_submodules(root)
    scripts = set() if "." in resolution.local_packages.values() else console_scripts(root)

    def advised(check: Check) -> Check:
        program, is_absent, _ = check.detail.partition(" is not in the image")
        if check.name == "command" and is_absent and program in scripts:
            cause = f"{program} is a script of the project's package, which is not installed"
            fix = "Install the project with `with: [.]` in envbuild.yaml, or with `--with .`"
            return replace(check, detail=f"{cause}. {fix}")
        if submodules and (check.name == "command" or check.name.endswith((".code", ".import"))):
            return replace(check, detail=f"{check.detail.rstrip('.')}. {submodule_advice(root, submodules)}")
        return check

    return tuple(advised(check) if check.status == "failed" else check for check in checks)


def _expectations_of(image: Image, settings: MakeSettings) -> Expectations:
    if not (resolution := image.resolution):
        return AS_LOCKED
    # An application that was packed earlier is checked for the imports in its own label, not the checkout's.
    is_packed_earlier = image.labels.get(labels.CARRIES) and not resolution.project.application
    return expectations(resolution, settings, () if is_packed_earlier else required_imports(resolution.project))


def _passes(image: Image) -> Passes:
    services = image.services
    return Passes(services.cache, image.id, services.machine, services.fingerprint)
