"""What the commands for a list of images share: reading it, and printing how each image fared."""

from collections.abc import Sequence
from pathlib import Path

import typer

from envbuild.ci.entries import ImageList, find_list, plan_list
from envbuild.ci.outcomes import ImageOutcome
from envbuild.cli.options import ImageListOptions
from envbuild.cli.output import print_json, print_warning
from envbuild.cli.report import report_json
from envbuild.cli.table import markdown_table, print_table
from envbuild.errors import BadInput
from envbuild.services import Services
from envbuild.util.files import append_text


def read_list(
    options: ImageListOptions,
    matrix: Path | None,
    services: Services,
    *,
    must_be_yours: bool = False,
    upgrade: bool = False,
) -> ImageList:
    """Find and plan the list. With `must_be_yours`, envbuild's own does not stand in for a missing one."""
    if options.summary:
        append_text(options.summary, "")  # a path that cannot be written should not cost the builds
    services.use_matrix(matrix)
    listed = plan_list(find_list(options.images, matrix, Path()), services, upgrade=upgrade)
    if listed.is_builtin(Path()):
        if must_be_yours:
            raise BadInput(
                "There is no images.yaml here. Name your list with --images, or write one.", ["envbuild ci init"]
            )
        print_warning("There is no images.yaml here, so this is envbuild's own list.")
    for line in listed.empty_blocks():
        print_warning(f"{listed.path}:{line}: no image of this block can be built.")
    if options.only is None:
        return listed
    return listed.only(" ".join(options.only).replace(",", " ").split())


def print_outcomes(
    title: str, listed: ImageList, outcomes: Sequence[ImageOutcome], *, summary: Path | None, as_json: bool
) -> None:
    """Print how each image fared, and exit with the worst status."""
    rows = [("IMAGE", "RESULT", "LEVEL", "TIME", "DETAIL")]
    for outcome in outcomes:
        detail = outcome.detail.partition("\n")[0][:300]
        rows.append((outcome.name, outcome.result, outcome.level or "", f"{outcome.seconds:.0f} s", detail))
    rows += [(left.location.text, "left out", "", "", left.reason) for left in listed.left_out]
    if summary:
        append_text(summary, markdown_table(title, rows))
    if as_json:
        print_json({"images": list(map(_outcome_document, outcomes)), "left_out": left_out_document(listed)})
    else:
        print_table(rows)

    reports = [outcome.report for outcome in outcomes if outcome.report]
    for warning in dict.fromkeys(warning for report in reports for warning in report.warnings):
        print_warning(warning)
    if status := max((outcome.exit_status for outcome in outcomes), default=0):
        raise typer.Exit(status)


def left_out_document(listed: ImageList) -> list[dict[str, object]]:
    return [
        {"request": left.location.text, "line": left.location.line, "code": left.code, "reason": left.reason}
        for left in listed.left_out
    ]


def _outcome_document(outcome: ImageOutcome) -> dict[str, object]:
    return {
        "name": outcome.name,
        "result": outcome.result,
        "detail": outcome.detail,
        "level": outcome.level,
        "seconds": round(outcome.seconds, 1),
        **(report_json(outcome.report) if outcome.report else {}),
    }
