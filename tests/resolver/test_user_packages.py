"""The user's own packages, date and base image."""

from dataclasses import replace
from datetime import date

import pytest
from planning import failure, matrix, options, plan

from envbuild.errors import Conflict
from envbuild.model.lock_spec import UserPackages
from envbuild.resolver import naming
from envbuild.resolver.solver import solve


def test_additions_reach_the_lock_spec_and_leave_the_framework_alone():
    plain, added = (
        plan("tf==2.9 --gpu").lock_spec,
        plan("tf==2.9 --gpu --with pandas --apt git --base ubuntu:22.04").lock_spec,
    )
    assert (added.user_packages, added.base) == (UserPackages(("pandas",), apt=("git",)), "ubuntu:22.04")
    assert replace(added, environment=plain.environment, user_packages=UserPackages(), base=None, required=()) == plain


def test_each_set_of_additions_has_its_own_name():
    additions = ["", "--with pandas", "--with scipy", "--apt git", "--base ubuntu", "--as-of 2023-01-01", "--devel"]
    names = [plan(f"tf==2.9.3 {words}").environment.name for words in additions]
    assert len(set(names)) == len(additions)
    assert all(name.startswith("tf2.9.3-cpu-py3.10") for name in names)


def test_an_option_that_naming_has_not_heard_of_changes_the_name(monkeypatch):
    monkeypatch.setattr(naming, "_ACCOUNTED_FOR", naming._ACCOUNTED_FOR - {"card"})
    assert plan("tf==2.9 --card T4").environment.name != plan("tf==2.9 --card A100").environment.name


def test_a_framework_among_the_added_packages_becomes_a_spec():
    as_specs = plan("tf==2.9 torch==1.13 torchvision --gpu")
    added = plan("tf==2.9 --gpu --with Torch==1.13 --with torchvision")
    assert replace(added.lock_spec, required=()) == as_specs.lock_spec
    assert failure("tf --with 'torch @ https://example.org/torch.whl'").code == "bad-input"


@pytest.mark.parametrize(
    ("line", "culprit", "said"),
    [
        ("tf==2.9 --with pandas --with numpy==2.0.2", "numpy==2.0.2", "numpy 2 breaks the import"),
        ("tf==1.15 --with 'H5py>=3'", "H5py>=3", "h5py<3"),
        ("jax==0.6 --with jaxlib==0.4.30", "jaxlib==0.4.30", "jaxlib==0.6.2"),
        ("tf==2.9 --gpu --with nvidia-cudnn-cu12", "nvidia-cudnn-cu12", "can hold only one CUDA"),
        ("torch==2.4 --gpu --with nvidia-cublas", "nvidia-cublas", "can hold only one CUDA"),
        ("tf==2.9 --gpu --apt nvidia-cuda-toolkit", "nvidia-cuda-toolkit", "can hold only one CUDA"),
        ("tf==2.9 --with nvidia-cublas-cu11", "nvidia-cublas-cu11", "CPU image"),
    ],
)
def test_an_extra_that_breaks_the_plan_is_a_conflict_that_names_it(line, culprit, said):
    error = failure(line)
    assert (error.code, error.culprits) == ("conflict", (culprit,))
    assert said in error.message
    assert all("pandas" in other.as_command() for other in error.alternatives) == ("pandas" in line)


def test_a_constraint_is_held_against_the_bounds_too():
    with pytest.raises(Conflict) as caught:
        solve(replace(options("tf==2.9"), user_packages=UserPackages(constraints=("protobuf>=4",))), matrix())
    assert caught.value.culprits == ("protobuf>=4",)


def test_an_open_spec_moves_to_a_release_that_suits_the_pins():
    assert plan("tf --with numpy==1.19.5").environment.frameworks[0].version == "2.7.4"
    assert plan("tf==1.15 --with numpy==1.19.2").environment.frameworks[0].version == "1.15.3"


def test_the_plan_replaces_cuda_wheels_of_its_own_major_and_says_so():
    found = plan("tf==2.12 --gpu --with nvidia-cudnn-cu11==8.6.0.163 --with nvidia-ml-py")
    assert found.lock_spec.user_packages.packages == ("nvidia-ml-py",)
    assert "nvidia-cudnn-cu11==8.6.0.163" in found.warnings[0]


def test_a_soft_bound_yields_to_a_pin():
    assert "gast<0.3" in plan("tf==1.14 --with gast").lock_spec.constraints
    assert "gast<0.3" not in plan("tf==1.14 --with gast==0.3.3").lock_spec.constraints


def test_a_date_chooses_among_releases_and_never_hides_the_framework():
    assert plan("tf --as-of 2022-01-01").environment.frameworks[0].version == "2.7.0"
    early = plan("tf==2.9.3 --as-of 2022-06-01")
    assert (early.lock_spec.as_of, early.lock_spec.undated) == (date(2022, 6, 1), ("tensorflow-cpu",))
    assert "after the --as-of date" in early.warnings[0]


def test_no_login_reaches_a_message():
    error = failure("tf==2.99 --with git+https://me:secret@example.org/repo")
    assert "git+https://example.org/repo" in error.alternatives[0].as_command()
    assert "secret" not in str(
        [error.alternatives[0].as_command(), plan("tf --with git+https://me:secret@example.org/repo").why]
    )
