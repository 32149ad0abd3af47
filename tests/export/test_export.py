"""Exported files, whole, and in the hands of the tools that they are for."""

import json
import os
import re
import shutil
import subprocess
from unittest.mock import Mock
from uuid import uuid4

import pytest
import typer
import yaml
from containers import docker, run_in
from typer.testing import CliRunner

from envbuild.cli.export import export as export_command

GPU = ("tf==2.9", "--gpu", "--card", "any")


def call(*line, **options):
    done = subprocess.run(line, capture_output=True, text=True, timeout=900, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def export(envbuild, project):
    def run(*arguments, **options):
        return envbuild("export", *arguments, cwd=project, **options)

    return run


@pytest.fixture(scope="module")
def compose(tool):
    plugin = shutil.which("docker") and subprocess.run(["docker", "compose", "version"], capture_output=True)
    return ["docker", "compose"] if plugin and plugin.returncode == 0 else [tool("docker-compose")]


@pytest.mark.parametrize("kind", ["devcontainer", "compose", "apptainer"])
def test_the_files_are_as_expected_and_need_no_engine(export, project, golden, kind):
    result = export(kind, *GPU, "--json", env={"DOCKER_HOST": f"unix://{project}/none"})
    assert result.json["next"][0] == "envbuild make tf==2.9 --gpu --card any"
    for file in (project / name for name in result.json["files"]):
        text = file.read_text()
        if kind == "compose" and hasattr(os, "getuid"):
            text = text.replace(f"-{os.getuid()}:{os.getgid()}}}", "-0:0}")
        text = re.sub(r"home-[0-9a-f]{16}:", "home-0123456789abcdef:", text)
        golden(f"export-{kind}{file.suffix or '.Dockerfile'}", text)


def test_a_file_of_the_users_is_replaced_only_by_force(export, project):
    assert export("devcontainer", *GPU).returncode == 0
    settings, dockerfile = project / ".devcontainer/devcontainer.json", project / ".devcontainer/Dockerfile"
    settings.write_bytes(settings.read_bytes().replace(b"\n", b"\r\n"))
    assert export("devcontainer", *GPU).returncode == 0
    dockerfile.write_text("mine")
    settings.unlink()
    refused = export("devcontainer", *GPU)
    assert (refused.returncode, dockerfile.read_text(), settings.exists()) == (2, "mine", False)
    assert export("devcontainer", *GPU, "--force").returncode == 0
    assert "FROM envbuild:" in dockerfile.read_text()


def test_a_compose_file_does_not_hide_the_users_own(export, project):
    (project / "docker-compose.yml").touch()
    assert "docker-compose.yml" in export("compose", *GPU).stderr
    assert export("compose", *GPU, "-o", "deploy/gpu.yaml").returncode == 0
    assert yaml.safe_load((project / "deploy/gpu.yaml").read_text())["services"]["app"]["volumes"][0] == "..:/work"


def test_compose_projects_in_directories_of_one_name_have_different_homes(envbuild, tmp_path):
    volumes = []
    for directory in (tmp_path / "one/app", tmp_path / "two/app"):
        directory.mkdir(parents=True)
        envbuild("export", "compose", *GPU, cwd=directory)
        volumes += yaml.safe_load((directory / "compose.yaml").read_text())["volumes"]
    assert len(set(volumes)) == 2


def test_a_pushed_image_is_fetched_from_its_registry(export, project):
    assert export("apptainer", *GPU, "--image", "registry.example/team/tf:2.9", "-o", "a.def").returncode == 0
    assert "Bootstrap: docker\nFrom: registry.example/team/tf:2.9\n" in (project / "a.def").read_text()
    assert export("apptainer", *GPU, "--image", "x\n%post", "-o", "b.def").returncode == 2


@pytest.mark.parametrize(
    "requirement",
    ["helper @ git+https://me:hunter2@git.example/helper", "helper @ https://files.example/h.zip?token=hunter2"],
)
@pytest.mark.parametrize("kind", ["devcontainer", "compose", "apptainer"])
def test_no_login_reaches_a_file(export, project, kind, requirement):
    result = export(kind, *GPU, "--with", requirement)
    written = [file.read_text() for file in project.rglob("*") if file.is_file()]
    assert written
    assert "hunter2" not in result.stdout + result.stderr + "".join(written)


def test_the_projects_variables_are_set_as_they_were_written(export, project):
    value = 'it\'s "$HOME" 😀'
    for kind in ("compose", "devcontainer", "apptainer"):
        result = export(kind, *GPU, "--env", f"ON={value}", "--env", "CUDA_CACHE_MAXSIZE=1", "--json")
    variables = yaml.safe_load((project / "compose.yaml").read_text("utf-8"))["services"]["app"]["environment"]
    assert (variables["ON"], variables["CUDA_CACHE_MAXSIZE"]) == (value.replace("$", "$$"), "1")

    dockerfile = (project / ".devcontainer/Dockerfile").read_text("utf-8")
    assert dockerfile.endswith('ENV CUDA_CACHE_MAXSIZE=1\nENV ON="it\'s \\"\\$HOME\\" 😀"\n')
    settings = json.loads((project / ".devcontainer/devcontainer.json").read_text())
    assert "CUDA_CACHE_MAXSIZE" not in settings["containerEnv"]

    section = (project / result.json["files"][0]).read_text("utf-8").split("%environment")[1].split("\n%")[0]
    assert call("sh", "-c", f'{section}printf %s "$ON|$CUDA_CACHE_MAXSIZE"') == f"{value}|1"


@pytest.mark.parametrize("value", ["`date`", "$(date)"])
def test_a_sif_file_that_could_not_start_is_refused_before_anything_is_built(export, project, value):
    result = export("sif", *GPU, "--env", f"NOTE={value}", env={"DOCKER_HOST": f"unix://{project}/none"})
    assert (result.returncode, "Apptainer cannot start" in result.stderr) == (2, True)


def test_a_sif_file_is_told_by_the_image_that_it_holds(project, monkeypatch):
    ready = Mock()
    ready.name = "envbuild:tf-code-0123"
    monkeypatch.setattr("envbuild.cli.export.ready_image", lambda *_: ready)
    for name in ("find_apptainer", "write_sif"):
        monkeypatch.setattr(f"envbuild.cli.export.{name}", Mock())
    monkeypatch.chdir(project)
    (app := typer.Typer()).command()(export_command)
    result = CliRunner().invoke(app, ["sif", *GPU, "--copy", ".", "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["image"] == "envbuild:tf-code-0123"


def test_compose_reads_the_gpu_reservation(export, project, compose):
    export("compose", *GPU)
    service = yaml.safe_load(call(*compose, "-p", "test", "config", cwd=project))["services"]["app"]
    (device,) = service["deploy"]["resources"]["reservations"]["devices"]
    assert (device["driver"], device["capabilities"]) == ("nvidia", ["gpu"])
    assert device["count"] in ("all", -1)


@pytest.mark.engine
@pytest.mark.network
def test_compose_runs_as_the_user(export, project, compose, small, ordinary_user):
    export("compose", small.options)
    line = [*compose, "-p", f"envbuild-test-{uuid4().hex[:8]}"]
    options = {"cwd": project, "env": os.environ | {"ENVBUILD_USER": str(ordinary_user.uid)}}
    try:
        call(*line, "run", "--rm", "-T", "app", "sh", "-c", "touch ~/cache && python -V > out.txt", **options)
    finally:
        call(*line, "down", "--volumes", **options)
    assert (project / "out.txt").stat().st_uid == ordinary_user.uid


@pytest.mark.engine
@pytest.mark.network
def test_a_devcontainer_builds_and_has_its_user(export, project, small, new_tag):
    """With Docker alone: the devcontainer command is in neither Debian nor conda-forge."""
    export("devcontainer", small.options)
    settings = json.loads((project / ".devcontainer/devcontainer.json").read_text())
    docker("build", "--network", "none", "--tag", image := new_tag(), project / ".devcontainer")
    python = settings["customizations"]["vscode"]["settings"]["python.defaultInterpreterPath"]
    options = [*settings["runArgs"], "--user", settings["containerUser"]]
    assert run_in(image, f"touch ~/cache; {python} -c 'import numpy'; whoami", *options) == "user"


@pytest.mark.engine
@pytest.mark.network
def test_a_sif_file_runs_without_the_users_own_packages(export, project, small, tool, tmp_path):
    apptainer = tool("apptainer")
    result = export(
        "sif", small.options, "-o", "env.sif", env={"APPTAINER_MKSQUASHFS_ARGS": "-noD -noF"}
    )  # uncompressed
    assert result.returncode == 0, result.stderr
    assert [file.name for file in project.iterdir()] == ["env.sif"]
    (site := tmp_path / "home/.local/lib/python3.6/site-packages").mkdir(parents=True)
    (site / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
    script = "import os, tensorflow; print(tensorflow.__version__, os.environ['HOME'])"
    # In a user namespace, since as root it otherwise wants every capability, which a test machine may withhold.
    said = call(apptainer, "run", "--userns", "--home", tmp_path / "home", project / "env.sif", "python", "-c", script)
    assert said.split() == ["1.10.1", str(tmp_path / "home")]
    (project / "env.sif").unlink()
