"""Checks of the engine, and of its way to the card."""

from envbuild.diagnose.doctor.result import Result, Status, fix_for
from envbuild.diagnose.doctor.state import MachineState
from envbuild.diagnose.explain import explain
from envbuild.runtime.engine import cdi


def check_engine(state: MachineState) -> Result:
    """Whether an engine answers."""
    if state.engine is None:
        return "failed", state.engine_cause or "none can be used", state.engine_fix or state.engine_problem or ""
    where = {"desktop": ", in Docker Desktop", "snap": ", from a snap", "remote": ", on another machine"}
    rootless = ", rootless" if state.engine.rootless else ""
    name = "Podman" if state.engine.program == "podman" else "Docker Engine"
    return "passed", f"{name} {state.engine.version}{where.get(state.engine.kind, '')}{rootless}"


def _container_sees_card(state: MachineState) -> bool:
    return state.trial is not None and "GPU 0:" in state.trial.output


def _podman_version(state: MachineState) -> str | None:
    return state.engine.version if state.engine and state.engine.program == "podman" else None


def check_toolkit(state: MachineState) -> Result:
    """Whether NVIDIA's container toolkit is installed."""
    if state.engine and state.engine.kind == "desktop":
        return "skipped", "Docker Desktop brings its own"
    if state.system != "Linux" or (state.engine and state.engine.kind == "remote"):
        return "skipped", "it belongs on the engine's machine"
    podman = _podman_version(state)
    if podman and not _container_sees_card(state) and (unread := cdi.too_new(state.cdi_versions, podman)):
        detail = f"Podman {podman} cannot read {' or '.join(unread)}, whose format is newer"
        return "failed", detail, cdi.advice(state.cdi_versions, podman)
    # nvidia-ctk alone comes with the toolkit's base package, which gives Docker nothing to call. Podman calls no hook.
    hooks = [] if podman else [program for program in state.toolkit if program.endswith("-hook")]
    if hooks or state.cdi or _container_sees_card(state):
        return "passed", ", ".join([*hooks, *state.cdi]) or "the engine has it"
    if state.has_no_gpu:
        return "skipped", "not installed, and there is no card"
    if state.in_container:
        return "skipped", "it belongs on the host, and this is a container"
    if podman:
        return "failed", "no CDI file describes the cards to Podman", cdi.advice({}, podman)
    return "failed", "neither NVIDIA's container hook nor a CDI file was found", fix_for("container-toolkit-missing")


def check_gpu(state: MachineState) -> Result:
    """Whether a container really got a card."""
    trial, engine = state.trial, state.engine
    if engine is None:
        return "skipped", "there is no engine"
    if trial is None:
        if state.smi.gpus or engine.kind == "remote":
            return "warning", "not tried: no local image suits", "Name one with --image, or run `envbuild make` first."
        return "skipped", "no card works outside a container"
    if _container_sees_card(state):
        return "passed", f"{trial.image} sees {trial.output.count('(UUID: GPU-')} of this engine's cards"
    said = " ".join((trial.refused or trial.output).split())
    detail = f"{trial.image} {'does not start with a GPU' if trial.refused else 'sees no card'}: {said}"
    if engine.rootless and "cgroup" in said:
        return "failed", detail, "Run `sudo nvidia-ctk config --set nvidia-container-cli.no-cgroups --in-place`."
    if engine.program == "podman" and "CDI" in said:
        return "failed", detail, cdi.advice(state.cdi_versions, engine.version)
    causes = explain(said)
    if causes and causes[0].id == "image-needs-newer-driver":
        return "warning", detail, f"The toolkit works, and refuses this image. {causes[0].fix}"
    if engine.kind == "snap":
        return "failed", detail, "The Docker snap is confined. Replace it with your distribution's or Docker's package."
    if engine.kind == "desktop":
        return "failed", detail, "Update Docker Desktop and the driver, and see the next check."
    if causes and (trial.refused or "NVML" in said):
        return "failed", detail, causes[0].fix
    return "failed", detail, fix_for("container-toolkit-missing")


def check_desktop(state: MachineState) -> Result:
    """Whether WSL and Docker Desktop, where in use, are of a kind that has a GPU."""
    if state.wsl == 1:
        return "failed", "WSL 1 has no GPU", "In Windows, run `wsl --set-version DISTRIBUTION 2`."
    if state.engine and state.engine.kind == "desktop":
        if "microsoft" in state.engine.kernel.lower():
            return "passed", "Docker Desktop runs on WSL2"
        if state.on_windows:
            fix = 'In its settings, turn on "Use the WSL 2 based engine".'
            return "failed", "Docker Desktop runs on Hyper-V, which gives it no GPU", fix
        if state.system == "Darwin":
            return "skipped", "Docker Desktop on a Mac has no GPU to give"
        fix = "Install Docker Engine and select it with `docker context use default`."
        status: Status = "warning" if state.has_no_gpu else "failed"
        return status, "Docker Desktop for Linux cannot reach a GPU", fix
    if state.wsl:
        return "passed", "WSL2"
    return "skipped", "neither is in use"
