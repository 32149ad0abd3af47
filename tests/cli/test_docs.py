"""The manual agrees with the code. `pytest --update-golden` writes docs/reference/cli.md."""

import re
from pathlib import Path

import pytest

from envbuild.cli.app import _COMMANDS, load_program
from envbuild.model.options import OPTIONS

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
HEADING = """\
# The command line

<!-- Written by `pytest --update-golden tests/cli/test_docs.py`. -->

## Request options

These options describe the environment that you want. The Key column gives the name of the same option in
[`envbuild.yaml`](project-file.md).
"""


def commands():
    for name in _COMMANDS:
        command = load_program(name).commands[name]
        for below, one in getattr(command, "commands", {"": command}).items():
            yield f"{name} {below}".strip(), one


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def typed(parameter):
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return f"`{value}`"
    flags = ", ".join(sorted([*parameter.opts, *parameter.secondary_opts], key=len))
    return f"`{flags}`" if parameter.is_flag else f"`{flags} {value}`"


def reference():
    shared = [
        [" ".join(filter(None, [one.short_flag and f"{one.short_flag},", one.flag, one.metavar])), one]
        for one in OPTIONS.values()
    ]
    rows = [[f"`{words}`", f"`{one.key}`" if one.key else "", one.kind, one.help] for words, one in shared]
    parts = [HEADING, table(["Option", "Key", "Kind", "Meaning"], rows)]
    meanings = {one.help for one in OPTIONS.values()}
    for name, command in commands():
        shown = [one for one in command.params if not one.hidden]
        takes_request = meanings <= {one.help for one in shown} | {OPTIONS["env"].help, OPTIONS["specs"].help}
        own = [one for one in shown if not (takes_request and one.help in meanings)]
        summary = " ".join(command.help.split("\n\n")[0].split())
        parts += [
            f"## envbuild {name}\n",
            summary + (" It accepts the [request options](#request-options).\n" if takes_request else "\n"),
        ]
        parts.append(table(["Option", "Meaning"], [[typed(one), one.help or ""] for one in own]))
    return "\n".join(parts)


def test_the_reference_is_that_of_the_code(golden):
    golden("../../docs/reference/cli.md", reference())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / (file or page.name)).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.+)", text, re.MULTILINE)
        assert anchor in {"", *(re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings)}, file
