"""Verifying an image for a goal, and when an earlier report will do instead."""

import os
from dataclasses import replace

from builder.make.options import MakeOptions
from builder.model.expectations import AS_LOCKED, Expectations
from builder.model.machine import hides_every_card
from builder.model.report import Report
from builder.project import Goal
from builder.services import Services
from builder.store import reports


def expectations_of(goal: Goal, options: MakeOptions, services: Services) -> Expectations:
    cards = goal.plan.query.target(services.machine).cards if goal.plan else ()
    named = goal.plan.recipe.named if goal.plan else None
    return Expectations(
        named=goal.lock.named if goal.lock else named,
        capabilities=tuple(sorted({card.capability for card in cards if card.capability})),
        gpus=options.gpus or ("none" if hides_every_card(os.environ.get("CUDA_VISIBLE_DEVICES")) else None),
    )


def with_projects_imports(expected: Expectations, goal: Goal | None, services: Services) -> Expectations:
    """Add what the project's code imports. Reading that takes time, so it is done only when checks will run."""
    scripts = goal.payload.scripts if goal and goal.payload else []
    if not (goal and (goal.folder or scripts)):
        return expected
    from builder.survey.imports import imports_to_check

    folder = goal.folder or goal.root
    imports = imports_to_check(
        folder, services.matrix, services.reporter, scripts=scripts, only_scripts=not goal.folder
    )
    return replace(expected, imports=imports)


def verify(image: str, goal: Goal | None, options: MakeOptions, services: Services) -> Report:
    """Verify an image and remember the report, or return the earlier one where the options allow that."""
    expected = expectations_of(goal, options, services) if goal else AS_LOCKED
    earlier = reports.recall(services.store, image, services.machine)
    if not options.verify:
        failures = ", ".join(check.name for check in earlier.failures)
        return Report("unverified", warnings=(f"When it was last checked, it failed {failures}.",) if failures else ())
    if earlier.meets(expected) and not options.reverify and (earlier.level == "gpu" or not options.require_gpu):
        return earlier

    from builder.verify.image import verify_image  # slow to load, and asking again should take no time

    report = verify_image(
        services.engine,
        image,
        matrix=services.matrix,
        machine=services.machine,
        require_gpu=options.require_gpu,
        reporter=services.reporter,
        expected=with_projects_imports(expected, goal, services),
    )
    reports.record(services.store, image, services.machine, report)
    return report
