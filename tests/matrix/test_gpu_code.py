"""One function decides whether GPU code runs on a GPU, and planning, locking and verification agree with it."""

from dataclasses import replace
from pathlib import Path

import locks
import msgspec
import pytest
import stages
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import matrix, options, plan

from envbuild.checks import architectures, gpus
from envbuild.matrix.code import narrowed, runs
from envbuild.matrix.compatibility import incompatibility
from envbuild.matrix.schema import FrameworkBuild
from envbuild.matrix.support import Unsupported, ruled_out, support
from envbuild.model import lockfile
from envbuild.model.environment import Environment, Framework, GpuSupport
from envbuild.model.lock import SourceBuild
from envbuild.model.machine import Gpu, Machine
from envbuild.resolver.catalog import catalog_rows

COMMITTED = sorted((Path(__file__).parents[2] / "images").glob("*/envbuild.lock"))
# The GPUs that CUDA 12.9's libraries support, so that only the code under test decides.
GPUS = tuple(gpu for gpu in matrix().hardware.capabilities if support(matrix(), [], "12.9", "", gpu) == "native")
EVERY_GPU = Environment("every-gpu", (), "3.12", GpuSupport("12.9", "", "525.60.13", "12.0", GPUS))
IN_BINARY = {"": ["sm"], "+PTX": ["sm", "compute"]}

targets = st.tuples(st.sampled_from([*GPUS, "8.7"]), st.sampled_from(["", "a", "f"]), st.sampled_from(list(IN_BINARY)))


def machine(capability):
    return Machine((Gpu(capability, capability),))


@pytest.mark.parametrize(
    ("code", "capability", "verdict"),
    [
        ("10.0", "10.3", "native"),
        ("10.0a", "10.0", "native"),
        ("10.0a", "10.3", "none"),
        ("9.0+PTX", "12.0", "ptx"),
        ("9.0a+PTX", "9.0", "native"),
        ("9.0a+PTX", "12.0", "none"),
        ("10.0f", "10.3", "native"),
        ("10.3f", "10.0", "none"),
        ("10.0f+PTX", "12.0", "none"),
        ("10.0f-virtual", "10.3", "ptx"),
        ("8.0-virtual", "8.0", "ptx"),
        ("8.7", "8.9", "none"),
        ("8.7+PTX", "8.9", "ptx"),
        ("sm_101f", "10.3", "none"),
        ("sm_0", "8.0", "none"),
    ],
)
def test_what_a_target_runs_on(code, capability, verdict):
    assert runs(code.split(), capability) == verdict


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(targets, min_size=1, max_size=3), st.sampled_from(GPUS))
def test_planning_locking_and_verification_agree(code, gpu):
    listed = tuple("".join(target) for target in code)
    in_binary = [
        f"{kind}_{capability.replace('.', '')}{suffix}" for capability, suffix, ptx in code for kind in IN_BINARY[ptx]
    ]
    verdict = runs(listed, gpu)

    row = {"versions": "1", "cuda": "12.9", "cudnn": "", "code": " ".join(listed), "source": "memory"}
    build = msgspec.convert(row, FrameworkBuild, dec_hook=lambda kind, text: kind(text))
    fit = support(matrix(), [build], "12.9", "", gpu)
    assert ("none" if isinstance(fit, Unsupported) else fit.replace("jit", "ptx")) == verdict

    builds = (SourceBuild("kernels", (), architectures=listed),)
    locked = narrowed(EVERY_GPU, builds)
    assert (gpu in locked.gpu.native, gpu in locked.gpu.jit) == (verdict == "native", verdict == "ptx")
    assert (incompatibility(locked, machine(gpu), matrix()) is None) == (verdict != "none")

    assert architectures.support({"kernels": in_binary}, gpu).runs == verdict
    claims_every_gpu = replace(locks.GPU, environment=EVERY_GPU, builds=builds)
    assert gpus.lock_supports(claims_every_gpu, gpu, matrix()) == (verdict != "none")
    assert stages.locked(claims_every_gpu).environment == locked


@pytest.mark.parametrize(("code", "is_usable"), [("10.0", True), ("10.0f", True), ("10.0a", False)])
def test_a_gpu_that_the_matrix_does_not_know_gets_no_architecture_specific_code(code, is_usable):
    locked = narrowed(EVERY_GPU, [SourceBuild("kernels", (), architectures=(code,))])
    assert (incompatibility(locked, machine("10.1"), matrix()) is None) == is_usable


@pytest.mark.parametrize("release", ["torch==1.4", "torch==2.4", "torch==2.7 --cuda 12.8", "tf==2.9", "jax"])
def test_extensions_are_compiled_for_code_that_runs_on_the_planned_gpu(release):
    environment = plan(f"{release} --gpu").environment
    for gpu in environment.gpu.native:
        assert runs(plan(f"{release} --card {gpu}").lock_spec.architectures, gpu) == "native", gpu


@pytest.mark.parametrize("name", [name for name, framework in matrix().frameworks.items() if framework.builds])
def test_a_new_plan_claims_no_gpu_that_the_matrix_rules_out(name):
    for listed in catalog_rows(matrix(), options(name)):
        if gpu := listed.gpu:
            environment = Environment(name, (Framework(name, listed.release.version),), "3.10", gpu)
            assert [one for one in gpu.native + gpu.jit if ruled_out(matrix(), environment, one)] == []


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.parent.name)
def test_a_committed_lock_claims_the_gpus_that_run_its_code(path):
    lock = lockfile.read(path)
    environment = lock.environment
    specs = " ".join(f"{framework.name}=={framework.version}" for framework in environment.frameworks)
    device = f"--cuda {environment.cuda} --card any" if environment.gpu else "--cpu"
    today = plan(f"{specs} {device} --python {environment.python}").environment
    assert environment.gpu == narrowed(today, lock.builds).gpu


def test_an_older_lock_does_not_get_a_gpu_that_the_matrix_now_rules_out():
    environment = plan("jax==0.12.1 --cuda 12.9").environment
    older = replace(environment, gpu=replace(environment.gpu, native=(*environment.gpu.native, "10.7")))
    assert "does not support this GPU" in incompatibility(older, machine("10.7"), matrix())
    assert incompatibility(older, machine("10.3"), matrix()) is None
