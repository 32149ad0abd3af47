"""Whether the command of an image that carries a project can start. It is not run: that is the job itself."""

from typing import Any

from builder.engine.images import labels_of
from builder.model import labels
from builder.model.report import Check
from builder.place import one_line
from builder.verify.target import SCRIPTS, Target

_CAUSES = {
    "missing": "is not in the image. Add its package; or, for a file of the project, write ./NAME and `copy` it",
    "mode": "may not be executed. Run `chmod +x` on it, or put its interpreter before it",
    "interpreter": "has no #! line that works in the image, or has Windows line ends. Fix the file",
}


def check_command(target: Target, about: dict[str, Any]) -> tuple[Check, ...]:
    """Check the inspected image if it carries files. Another's command may come from a mount."""
    config = about.get("Config") or {}
    if labels_of(about).get(labels.CARRIES) != "files" or config.get("Entrypoint") or not config.get("Cmd"):
        return ()
    return (check_program(target, config["Cmd"][0]),)


def check_program(target: Target, program: str) -> Check:
    outcome = target.run_script(SCRIPTS / "program.py", {"program": program})
    if outcome.error:
        return Check("command", "failed", f"it could not be looked for: {outcome.error}", log=outcome.log)
    if problem := outcome.facts["problem"]:
        return Check("command", "failed", f"{one_line(program)} {_CAUSES[problem]}")
    return Check("command", "passed", f"{one_line(program)} can start; the command itself was not run")
