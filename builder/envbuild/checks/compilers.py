"""That the compilers which a framework calls at run time work, and know the card."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from envbuild.checks.libraries import Binaries
from envbuild.checks.target import SCRIPTS, ScriptResult, Target
from envbuild.frameworks import Xla, profile, release_of
from envbuild.matrix.versions import numbers
from envbuild.model.environment import Framework
from envbuild.model.report import Check

_TITLES = {"ptxas": "ptxas", "nvrtc": "NVRTC"}


class Compiled(NamedTuple):
    checks: Sequence[Check] = ()
    capability: str | None = None
    """The one that NVRTC compiled for."""


def check_compilers(
    target: Target, framework: Framework, binaries: Binaries, *, capabilities: Sequence[str], card: str | None
) -> Compiled:
    """Compile for the capability `card`, or with none for the newest of `capabilities` that the compiler knows."""
    arguments: dict[str, Any] = {}
    tools = []
    xla = _xla(framework)
    nvrtc = binaries.library("nvrtc")
    if xla:
        arguments["xla_search"] = {
            "site": binaries.site,
            "toolkit": binaries.toolkit,
            "finds_wheels": xla.finds_wheels,
            "directories": xla.directories,
        }
        tools += ["ptxas", "libdevice"]
    elif nvrtc and not nvrtc.problem:
        arguments["nvrtc"] = nvrtc.path
        tools += ["nvrtc"]
    if not tools:
        return Compiled()
    older = [capability for capability in capabilities if not card or numbers(capability) < numbers(card)]
    arguments["capabilities"] = [*filter(None, [card]), *sorted(older, key=numbers, reverse=True)]
    outcome = target.run_script(SCRIPTS / "compilers.py", arguments)
    checks = [_judge(tool, outcome, framework, card) for tool in tools]
    return Compiled(checks, outcome.facts.get("nvrtc", {}).get("capability"))


def _judge(tool: str, outcome: ScriptResult, framework: Framework, card: str | None) -> Check:
    facts = outcome.facts.get(tool) or {"problem": outcome.error}
    path = facts.get("path")
    if problem := facts.get("problem"):
        return Check(tool, "failed", f"{path}: {problem}" if path and path not in problem else problem, log=outcome.log)
    if tool == "libdevice":
        return Check(tool, "passed", f"{path} is whole, and where XLA looks")
    detail = f"{path} compiled a kernel for {facts['capability']}"
    if card in (None, facts["capability"]):
        return Check(tool, "passed", detail)
    unknown = f"{_TITLES[tool]} does not know capability {card}"
    xla = _xla(framework)
    if xla and xla.essential:
        return Check(tool, "failed", f"{unknown}: {detail}. Install a newer nvidia-cuda-nvcc wheel")
    warning = f"{unknown}, so what {framework.name} compiles at run time may be slow to start, or fail."
    return Check(tool, "passed", f"{detail}, but cannot for {card}", warning)


def _xla(framework: Framework) -> Xla | None:
    return profile(framework.name).xla(release_of(framework.version))
