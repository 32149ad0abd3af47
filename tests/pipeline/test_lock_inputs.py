"""The inputs that a lock records, and the description of their changes."""

from dataclasses import replace
from pathlib import Path

import locks
import pytest

from envbuild.matrix import load
from envbuild.model.options import Options
from envbuild.pipeline.staleness import LockCheck
from envbuild.resolver.planner import plan_request

MATRIX = load()


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(requirements="", **options):
        Path("requirements.txt").write_text(requirements)
        return LockCheck(Options(files=(Path("requirements.txt"),), **options), MATRIX)

    return check


def test_the_inputs_are_readable_lines(check):
    text = "--extra-index-url https://me:secret@index.example/simple\nTorch == 2.4.1+cu121\nrich; os_name=='posix'"
    assert check(text, packages=("git+https://me:secret@git.example/a@v1",), gpu=True, command="python").inputs == (
        "gpu: true",
        "index: https://index.example/simple",
        'requirement: rich ; os_name == "posix"',
        "requirement: torch==2.4.1 (build +cu121)",
        "with: git+https://git.example/a@v1",
    )


def test_spelling_and_order_do_not_matter(check):
    first = check("torch\npandas>=1,<3", packages=("a_b>=1", "c"), apt=("git", "less"), card="A100")
    second = check("# ours\nPandas <3, >=1\n\ntorch", packages=("c", "A.B >= 1"), apt=("less", "git"), card="a100")
    assert first.inputs == second.inputs
    assert check(specs=("torch", "jax")).inputs == check(specs=("jax", "torch"), cpu=True).inputs


def test_order_matters_where_it_decides_something(check):
    assert check(specs=("keras", "tf", "jax")).inputs != check(specs=("keras", "jax", "tf")).inputs
    assert check("keras", specs=("tf", "jax")).inputs != check("keras", specs=("jax", "tf")).inputs
    assert check(build_env=("A=1", "A=2")).inputs != check(build_env=("A=2", "A=1")).inputs


def test_hashes_matter(check):
    assert check(f"a==1 --hash=sha256:{'0' * 64}").inputs != check(f"a==1 --hash=sha256:{'1' * 64}").inputs


def test_no_path_of_this_machine_is_recorded(check, tmp_path):
    Path("ops").mkdir()
    Path("ops/setup.py").write_text("setup(name='my-ops')")
    inputs = check("torch", packages=(str(tmp_path / "ops"),)).inputs
    assert inputs == ("local-package: my-ops in ops (python)", "requirement: torch", "with: .../ops")


def test_a_stale_lock_names_the_lines_that_differ(check):
    lock = replace(locks.CPU, inputs=check("torch\npandas<2\nrich", python="3.10").inputs)
    assert check("torch\npandas>=2\nscipy", python="3.11").differences(lock) == [
        "changed `python: 3.10` to `python: 3.11`",
        "changed `requirement: pandas<2` to `requirement: pandas>=2`",
        "removed `requirement: rich`",
        "added `requirement: scipy`",
    ]
    assert check("torch").differences(locks.CPU) == []


def test_gpu_false_matters_where_the_files_ask_for_a_gpu(check):
    on_gpu, on_cpu = check("tensorflow-gpu==2.9.3"), check("tensorflow-gpu==2.9.3", cpu=True)
    for made, now, environment in [(on_gpu, on_cpu, locks.GPU), (on_cpu, on_gpu, locks.CPU)]:
        lock = replace(environment, inputs=made.inputs)
        assert made.is_current(lock, plan_request(made.options, MATRIX))
        assert not now.is_current(lock, plan_request(now.options, MATRIX))
    assert on_cpu.differences(replace(locks.GPU, inputs=on_gpu.inputs)) == ["added `gpu: false`"]
