"""Two projects with one request keep their own images, and their exported files follow their locks."""

import shutil
import sys
from dataclasses import replace

import pytest
import yaml
from containers import run_in

from envbuild.model import labels, lockfile
from envbuild.runtime.engine import usage

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]


def image_in(directory):
    return yaml.safe_load((directory / "compose.yaml").read_bytes())["services"]["app"]["image"]


def test_make_in_one_project_leaves_the_image_of_another_alone(envbuild, engine, small, project):
    def succeed(*words, cwd):
        result = envbuild(*words, "--json", cwd=cwd)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.json

    def lock_of(image):
        return engine.inspect_image(image)["Config"]["Labels"][labels.LOCK]

    (project / "envbuild.yaml").write_text("frameworks: [tf==1.10]\nwith: [six]\n")
    for kind in ("compose", "devcontainer"):
        succeed("export", kind, cwd=project)
    succeed("export", "apptainer", "torch", cwd=project)
    [of_another_request] = project.glob("*.def")
    (project / "compose.yaml").write_bytes((project / "compose.yaml").read_bytes().replace(b"\n", b"\r\n") + b"# mine")
    other = shutil.copytree(project, project.parent / "other")
    first = lockfile.read(project / "envbuild.lock")
    second = replace(first, snapshots=dict.fromkeys(first.snapshots, "20260101T000000Z"))
    lockfile.write(second, other / "envbuild.lock")

    made = [succeed("make", "--locked", "--no-verify", cwd=directory)["image"] for directory in (project, other)]
    assert made == [image_in(project), image_in(other)]
    assert [lock_of(image) for image in made] == [lockfile.digest(first), lockfile.digest(second)]
    assert lock_of(f"envbuild:{first.environment.name}") == lockfile.digest(second)
    assert f"FROM {made[1]}\n" in (other / ".devcontainer/Dockerfile").read_text()
    assert (other / "compose.yaml").read_bytes().replace(*map(str.encode, made[::-1])) == (
        project / "compose.yaml"
    ).read_bytes()
    assert (other / of_another_request.name).read_bytes() == of_another_request.read_bytes()
    assert all(usage.remove(engine, image) for image in made)


def test_a_committed_file_serves_a_clone_unless_another_checkout_here_uses_its_tag(envbuild, engine, small, project):
    def make(directory, number):
        (directory / "app.py").write_text(f"print({number})")
        result = envbuild("make", "--no-verify", "--json", cwd=directory)
        assert result.returncode == 0, result.stdout + result.stderr
        made.append(engine.inspect_image(result.json["image"])["Id"])
        assert run_in(image_in(directory), "python -m app") == str(number)

    made = []
    (project / "envbuild.yaml").write_text("frameworks: [tf==1.10]\nwith: [./]\n")
    (project / "setup.py").write_text("import setuptools; setuptools.setup(name='app', py_modules=['app'])")
    assert envbuild("export", "compose", cwd=project).returncode == 0
    committed, clone = image_in(project), shutil.copytree(project, project.parent / "clone")
    try:
        make(clone, 1)
        make(clone, 2)
        assert image_in(clone) == committed
        make(project, 3)
        make(clone, 4)
        assert image_in(clone) != image_in(project) == committed
        assert run_in(committed, "python -m app") == "3"
    finally:
        for image in made:
            usage.remove(engine, image)
