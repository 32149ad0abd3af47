"""Which nvcc and g++ a stack gets, and what they compile for."""

import pytest
from planning import failure, matrix, plan, typed, why

from envbuild.model.machine import Gpu, Machine
from envbuild.resolver.fallbacks import toolchain_alternatives
from envbuild.resolver.planner import plan_request


@pytest.mark.parametrize(
    ("line", "nvcc", "cxx"),
    [
        ("tf==2.4", "11.8", "g++-11"),
        ("torch==1.12 --cuda 11.3", "11.8", "g++-11"),
        ("torch==1.13", "11.8", "g++-11"),
        ("torch==2.4", "12.1", "g++-11"),
        ("tf==2.19", "12.6", None),
        ("jax==0.5 torch==2.6", "12.6", None),
        ("torch==2.16", "13.2", None),
        ("torch==2.15 --cuda 13.4", "13.4", None),
    ],
)
def test_a_toolchain_is_planned_always_and_joins_the_image_with_devel(line, nvcc, cxx):
    plain, devel = plan(f"{line} --gpu").lock_spec, plan(f"{line} --gpu --devel").lock_spec
    toolchain = plain.toolchain
    assert (toolchain.nvcc, toolchain.variables.get("CXX")) == (nvcc, cxx)
    assert {cxx or "g++", "make", "ninja-build"} <= set(toolchain.debian)
    assert (plain.user_packages.apt, plain.environment.variables) == ((), {})
    assert devel.cuda_parts == plain.cuda_parts + toolchain.parts
    assert (devel.user_packages.apt, devel.environment.variables) == (toolchain.debian, toolchain.variables)


def test_every_build_from_cuda_11_on_has_a_toolchain():
    for name, framework in matrix().frameworks.items():
        for build in framework.builds:
            release = next(one for one in reversed(framework.releases) if build in framework.builds_of(one.version))
            lock_spec = plan(f"{name}=={release.version} --cuda {build.cuda} --card any").lock_spec
            assert bool(lock_spec.toolchain) == (int(build.cuda.partition(".")[0]) >= 11), (name, build.versions)
            assert lock_spec.architectures


def test_old_theano_keeps_a_later_nvcc_and_the_plan_says_what_that_changes():
    found = plan("keras==1.1.0 theano==0.8.2 --card 'GTX 1060'")
    lock_spec = found.lock_spec
    assert (found.missing, found.warnings, lock_spec.architectures) == (None, (), ("6.1",))
    assert [part.name for part in lock_spec.cuda_parts if part not in lock_spec.toolchain.parts] == ["cudatoolkit"]
    assert set(lock_spec.toolchain.parts) < set(lock_spec.cuda_parts)
    assert "g++-11" in lock_spec.user_packages.apt
    assert "It can use no cuDNN of CUDA 11" in why(found)
    assert "do not work on GPUs after" in failure("theano==0.8.2 --card V100").message


def test_devel_for_the_cpu_adds_the_build_tools():
    found = plan("tf==2.9 --devel")
    assert (found.lock_spec.user_packages.apt, found.lock_spec.toolchain) == (("g++", "make", "ninja-build"), None)
    assert not found.warnings


@pytest.mark.parametrize(
    ("line", "architectures"),
    [
        ("torch==2.4 --card 8.9", "8.6"),
        ("torch==2.4 --card 6.1", "6.0"),
        ("tf==2.9 --card 9.0", "8.0+PTX"),
        ("torch==1.13 --card any", "3.7 5.0 6.0 7.0 7.5 8.0 8.6"),
        ("tf==2.18 torch==2.6 --cuda 12.6 --card 8.9", "8.6"),
        ("jax==0.6 --cuda 12.4 --card any", "5.0 6.0 7.0 8.0 9.0"),
        ("theano==1.0 --card 6.1", "6.1"),
    ],
)
def test_architectures_are_those_of_the_framework_that_support_the_gpu(line, architectures):
    assert plan(f"{line} --gpu").lock_spec.architectures == tuple(architectures.split())


def test_each_gpu_of_a_machine_is_compiled_for():
    machine = Machine((Gpu("A", "8.9"), Gpu("B", "7.5"), Gpu("C", "8.6")))
    assert plan("torch==2.4 --gpu", machine).lock_spec.architectures == ("7.5", "8.6")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("tf==2.2", "tensorflow==2.4.4."),
        ("torch==1.12 torchvision", "torch==1.12.1 torchvision with --cuda 11, or torch==1.13.1 torchvision."),
    ],
)
def test_a_stack_without_nvcc_names_the_nearest_with_it(line, advice):
    found = plan(f"{line} --gpu --devel")
    assert any(warning.endswith(f"To get nvcc, use {advice}") for warning in found.warnings)
    offered = toolchain_alternatives(found, matrix())
    assert offered
    assert all(plan(options).lock_spec.toolchain for options in offered)


def test_what_is_offered_keeps_the_users_files(tmp_path):
    file = tmp_path / "requirements.txt"
    file.write_text("tensorflow==2.2.0\ntqdm\n")
    (offered,) = toolchain_alternatives(plan_request(typed(f"--file {file} --gpu"), matrix()), matrix())
    lock_spec = plan_request(offered, matrix()).lock_spec
    assert (lock_spec.toolchain.nvcc, lock_spec.user_packages.packages) == ("11.8", ("tqdm",))
