"""What is said of a lock that stays current, although today's matrix would choose something else."""

from dataclasses import replace
from pathlib import Path

import pytest
from locks import CPU, file
from stages import resolved

from envbuild.cli.plan import print_plan, resolution_document
from envbuild.model import lockfile
from envbuild.model.machine import Gpu, Machine
from envbuild.model.options import Options
from envbuild.services import Services


@pytest.fixture
def locked(tmp_path, monkeypatch):
    """Write a project with a current lock for the plan of `earlier`, and load it on a machine with these GPUs."""
    monkeypatch.chdir(tmp_path)

    def loaded(project, earlier, *, files=(), cards=()):
        Path("envbuild.lock").unlink(missing_ok=True)
        Path("envbuild.yaml").write_text(earlier)
        with Services() as services:
            services.machine = Machine(cards, "580.65" if cards else None)
            environment = resolved(Options(), services).environment
            Path("envbuild.yaml").write_text(project)
            inputs = resolved(Options(), services).inputs
            layers = CPU.layers | {"framework": (*CPU.layers["framework"], *files)}
            lock = replace(CPU, environment=environment, inputs=inputs, layers=layers)
            lockfile.write(lock, Path("envbuild.lock"))
            resolution = resolved(Options(), services)
        assert resolution.lock
        return resolution

    return loaded


def test_lines_that_are_left_out_are_shown_with_no_plan(locked, capsys):
    Path("requirements.txt").write_text("torch\napex\n")
    resolution = locked("files: [requirements.txt]", "frameworks: [torch==2.4]\ntools: true")
    assert resolution.plan is None
    assert [row["text"] for row in resolution_document(resolution)["left_out"]] == ["apex"]
    print_plan(resolution)
    assert "requirements.txt:2  apex" in capsys.readouterr().out


def test_a_lock_with_a_flawed_cuda_warns_on_an_affected_gpu(locked):
    project = "frameworks: [torch==2.8]\ngpu: true"
    assert "corrupt" in " ".join(locked(project, project, cards=(Gpu("B200", "10.0"),)).warnings)
    assert not locked(project, project, cards=(Gpu("A100", "8.0"),)).warnings


def test_a_lock_with_a_flawed_ptxas_warns_although_a_new_lock_would_have_another(locked):
    project = "frameworks: [tf==2.18]\ncard: H100"
    wheel = file("nvidia-cuda-nvcc-cu12", "pypi", "nvidia_cuda_nvcc_cu12-12.5.82-py3-none-any.whl")
    assert "miscompiled" in " ".join(locked(project, project, files=[replace(wheel, version="12.5.82")]).warnings)
