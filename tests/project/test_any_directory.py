"""A project reads the same from inside its directory as from anywhere else."""

from pathlib import Path

import pytest

from envbuild.model.options import Options
from envbuild.project.files.copying import select
from envbuild.project.files.listing import ProjectFiles, Purpose
from envbuild.project.readers.application import application_of
from envbuild.project.readers.identity import identify_project
from envbuild.project.readers.project_file import find_project, read_project
from envbuild.resolver.planner import plan_request


@pytest.fixture
def project(write):
    write("envbuild.yaml", "files: [requirements.txt, docker/Dockerfile]\ncopy: [src]\ncommand: python src/train.py")
    write("requirements.txt", "torch==2.4.1\n-r more/base.txt\n-e ./ops")
    write("more/base.txt", "pandas")
    write("docker/Dockerfile", "FROM python:3.11\nRUN pip install -r /app/image.txt")
    write("image.txt", "scipy")
    write("ops/setup.py", "setup(name='ops', install_requires=['tqdm'])")
    write("src/kernels/setup.py", "setup(name='kernels', install_requires=['einops'])")
    write("src/train.py", "print()")
    write("notes.md", "")
    return Path.cwd()


def read(given, matrix):
    file = read_project(find_project(given.directory), given.directory)
    options = file.options.overlaid(given)
    plan = plan_request(options, matrix)
    copied = select(ProjectFiles(options.project_directory, Purpose.SHIP), application_of(options).paths)
    return plan.lock_spec, copied.sizes, identify_project(given.directory)


@pytest.mark.parametrize(
    ("start", "given"),
    [
        (".", Options(packages=("./src/kernels",), copy=(Path("notes.md"),))),
        ("src", Options(packages=("./kernels",), copy=(Path("../notes.md"),))),
    ],
)
def test_the_current_directory_makes_no_difference(project, facts, start, given, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(start)
    inside = read(given, facts)
    monkeypatch.chdir(tmp_path_factory.mktemp("unrelated"))
    assert read(given.in_directory(project / start), facts) == inside

    spec, copied, _ = inside
    assert spec.user_packages.packages == ("einops", "pandas", "scipy", "tqdm")
    assert [package.directory for package in spec.user_packages.local_packages] == ["src/kernels", "ops"]
    assert sorted(map(str, copied)) == ["notes.md", "src/kernels/setup.py", "src/train.py"]


def test_the_project_file_is_found_by_a_path_of_the_same_kind(project):
    assert find_project(Path()) == Path("envbuild.yaml")
    assert find_project(project / "src") == project / "envbuild.yaml"
