"""Verifying an image for a goal, and when an earlier pass will do instead.

The checks load their libraries when they are needed, since asking again should take no time.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from envbuild.cache import reports
from envbuild.cache.passes import Passes
from envbuild.model.expectations import AS_LOCKED, CodeImport, Expectations
from envbuild.model.machine import hides_every_gpu
from envbuild.model.report import Check, Report
from envbuild.pipeline import Goal
from envbuild.pipeline.make.options import MakeOptions
from envbuild.services import Services


def expectations_of(goal: Goal, options: MakeOptions, services: Services) -> Expectations:
    cards = goal.plan.request.target(services.machine).gpus if goal.plan else ()
    named = goal.plan.lock_spec.named if goal.plan else None
    return Expectations(
        named=goal.lock.required if goal.lock else named,
        capabilities=tuple(sorted({card.capability for card in cards if card.capability})),
        gpus=options.gpus or ("none" if hides_every_gpu(os.environ.get("CUDA_VISIBLE_DEVICES")) else None),
    )


def with_projects_imports(expected: Expectations, goal: Goal, services: Services) -> Expectations:
    """Add what the project's code imports. Reading that takes time, so it is done only where checks are wanted."""
    return replace(expected, imports=required_imports(goal, services))


def required_imports(goal: Goal, services: Services) -> tuple[CodeImport, ...]:
    """Return the imports that the goal's image is checked for. Those of `run`'s command are no part of the image."""
    if not (goal.directory or goal.application):
        return ()
    from envbuild.pipeline.imports import imports_of

    found = imports_of(goal, services)
    return (*found.command, *found.project) if goal.application else found.project


def verify(image: str, goal: Goal | None, options: MakeOptions, services: Services) -> Report:
    """Verify an image and remember the report, or return an earlier pass where the options allow that."""
    if not options.verify:
        failures = ", ".join(check.name for check in reports.recall(services.cache, image, services.machine).failures)
        return Report("unverified", warnings=(f"When it was last checked, it failed {failures}.",) if failures else ())
    expected = with_projects_imports(expectations_of(goal, options, services), goal, services) if goal else AS_LOCKED
    if not options.reverify and (earlier := earlier_pass(image, expected, options, services)):
        return earlier

    from envbuild.checks.image import verify_image

    report = verify_image(
        services.engine,
        image,
        matrix=services.matrix,
        machine=services.machine,
        directory=Path(),
        require_gpu=options.require_gpu,
        reporter=services.reporter,
        expected=expected,
    )
    if goal and report.failures:
        from envbuild.pipeline.make.advice import with_advice

        report = replace(report, checks=with_advice(report.checks, goal))
    reports.record(services.cache, image, services.machine, report)
    _passes(image, services).record(report, expected)
    return report


def earlier_pass(image: str, expected: Expectations, options: MakeOptions, services: Services) -> Report | None:
    """Return the image's last report if it covers all that is expected. Imports that are new are tried first."""
    report = _passes(image, services).covering(expected)
    if not report or (options.require_gpu and report.level != "gpu"):
        return None
    return None if failing_imports(image, expected.imports, services) else report


def failing_imports(image: str, imports: Sequence[CodeImport], services: Services) -> tuple[Check, ...]:
    """Try the imports that have not been tried in this image, and return the checks that fail."""
    passes = _passes(image, services)
    if not (untried := passes.untried(imports)):
        return ()
    from envbuild.checks.image import verify_imports

    verdicts = verify_imports(services.engine, image, untried, services.matrix, services.reporter)
    failures = tuple(check for check in verdicts.checks if check.status == "failed")
    if not failures:
        for warning in (*filter(None, (check.warning for check in verdicts.checks)), *verdicts.warnings):
            services.reporter.warn(warning)
        passes.record_imports(untried)
    return failures


def _passes(image: str, services: Services) -> Passes:
    return Passes(services.cache, image, services.machine, services.fingerprint)
