"""Whatever is asked, the answer is a plan that keeps every wish, or a refusal whose alternatives resolve."""

import shlex

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from planning import matrix, plan

from envbuild.errors import ResolutionError
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.versions import minor, reaches
from envbuild.model.machine import Gpu, Machine

CAPABILITIES = st.sampled_from(matrix().hardware.capabilities)
DRIVERS = st.sampled_from(["384.98", "418.87", "450.80.02", "470", "525.60.13", "535.104.05", "580.65.06"])
MACHINES = st.builds(
    Machine,
    st.lists(CAPABILITIES.map(lambda capability: Gpu("card", capability)), min_size=1, max_size=2).map(tuple),
    DRIVERS,
    st.booleans(),
)
OPTIONS = {
    "--python": st.sampled_from(["2.7", *matrix().pythons]),
    "--cuda": st.sampled_from(["8.0", "9", "10.1", "11", "11.3", "11.8", "12", "12.6", "13", "14"]),
    "--card": CAPABILITIES,
    "--driver": DRIVERS,
    "--with": st.sampled_from(["numpy==1.19.5", "numpy>=2", "nvidia-cudnn-cu12", "pandas"]),
}


@st.composite
def requests(draw):
    words = []
    names = draw(st.lists(st.sampled_from(list(matrix().frameworks)), min_size=1, max_size=3, unique=True))
    for name in ["cuda"] if "cuda" in names else names:
        version = draw(st.sampled_from([release.version for release in matrix().frameworks[name].releases] + ["9.9"]))
        words.append(name + draw(st.sampled_from(["", f"=={minor(version)}", f"=={version}", f">={version}"])))
        if name == "torch" and draw(st.booleans()):
            words.append("torchvision")
    options = {name: draw(OPTIONS[name]) for name in draw(st.lists(st.sampled_from(list(OPTIONS)), max_size=3))}
    words += [word for pair in options.items() for word in pair]
    if draw(st.booleans()):
        words.append("--gpu")
    return shlex.join(words), options


@settings(max_examples=60, phases=[Phase.generate])  # shrinking would take minutes, and a request is short anyway
@given(requests(), st.none() | MACHINES)
def test_every_offered_command_resolves(asked, machine):
    line, options = asked
    try:
        found = plan(line, machine)
    except ResolutionError as refusal:
        assert refusal.alternatives
        for command in refusal.alternatives:
            plan(command, machine)
        return
    for command in found.alternatives:
        assert not plan(command, machine).alternatives
    assert found.alternatives or not (found.missing or found.lock_spec.pytorch_build)
    gpu = found.environment.gpu
    assert found.environment.python == options.get("--python", found.environment.python)
    assert "--cuda" not in options or f"{gpu.cuda}.".startswith(options["--cuda"] + ".")
    assert "--card" not in options or options["--card"] in getattr(gpu, found.fit)
    assert "--driver" not in options or reaches(options["--driver"], gpu.driver)
    if machine and not options.keys() & {"--card", "--driver"}:
        assert incompatibility(found.environment, machine, matrix()) is None
