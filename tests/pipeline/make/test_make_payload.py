"""An image that carries a project, on the real engine and through a real registry."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from containers import docker
from docker.errors import NotFound
from repositories import commit, git

from envbuild.runtime.engine import usage

pytestmark = [pytest.mark.engine, pytest.mark.network, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX")]

NOTE = 'it\'s "$HOME" é'
FILES = {
    "envbuild.yaml": "frameworks: [tf==1.10]\ncopy: [.]\ncommand: [python, train.py, \"a 'b'\\n%c $d\"]\n"
    'env:\n  NOTE: it\'s "$HOME" é\n',
    "train.py": "import os, sys, tempfile\ntempfile.mkdtemp()\n"
    "print('first', os.environ['NOTE'], sys.argv[1:], sorted(os.listdir()))\n",
    "conf/a.yaml": "",
    ".gitignore": "private.txt\n",
    "private.txt": "",
    ".env": "TOKEN=hunter2",
}
SAID = f"""{NOTE} ["a 'b'\\n%c $d"] ['conf', 'train.py']"""


@pytest.fixture
def write(project, engine, small, monkeypatch):
    """Writes files into the project. The images that carry it are removed at the end."""

    def write(files):
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)

    def images():
        found = engine.images(filters={"label": ["envbuild.carries", "envbuild.frameworks=tensorflow=1.10.1"]})
        return [image["Id"] for image in found]

    monkeypatch.chdir(project)
    write(FILES)
    before = images()
    yield write
    for image in set(images()) - set(before):
        with suppress(NotFound):
            engine.remove_image(image, force=True)


def output_of(image, *command):
    return docker("run", "--rm", "--read-only", "--user", "12345:12345", "--network", "none", image, *command).strip()


def test_from_a_push_through_an_edit_to_a_colleagues_pull(envbuild, engine, small, write, project, registry):
    def succeed(*words, **options):
        result = envbuild(*words, "--json", env={"ENVBUILD_REGISTRY": registry.name}, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.json

    commit("2020-01-01")
    git("remote", "add", "origin", "https://me:hunter2@git.example/lab/app.git")
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    first = succeed("make", "--push")
    assert (first["level"], first["project"]["left_out"]) == ("cpu", {".env": "secret"})
    assert output_of(first["image"]) == f"first {SAID}"
    assert output_of(first["image"], "sh", "-c", "touch ~/cache && echo written") == "written"
    assert docker("run", "--rm", "--user", "12345", first["image"], "touch", "out", "conf/out") == ""
    found = engine.inspect_image(first["image"])["Config"]["Labels"]
    assert found["org.opencontainers.image.source"] == "https://git.example/lab/app"
    assert found["org.opencontainers.image.revision"] == head

    uploads = len(registry.log)
    write({"train.py": FILES["train.py"].replace("first", "second")})
    second = succeed("make", "--push", "--locked")
    *below, top = registry.repository().image(second["image"].partition(":")[2]).blobs
    sent = {f"sha256:{one}" for one in re.findall(r'"PUT .*digest=sha256%3A(\w+)', registry.log[uploads:])}
    assert top.digest in sent and sent.isdisjoint(blob.digest for blob in below)
    repository = registry.repository()
    old, new = (repository.image(made["pushed"][0].rpartition(":")[2]) for made in (first, second))
    assert (old.top.digest, new.top.digest) == (first["digest"], second["digest"])
    assert list(new.layers[:-1]) == list(old.layers[:-1]) == engine.inspect_image(small.image)["RootFS"]["Layers"]
    assert second["name"] not in repository.tags()
    assert second["project"]["revision"] == f"{head}-dirty"
    assert succeed("push", second["image"])["pushed"] == second["pushed"]
    listed = succeed("list", "--registry", registry.name)["images"]
    assert {f"envbuild:{tag}" for image in listed for tag in image["tags"]} == {first["image"], second["image"]}

    # The environment stays an image of its own, and `prune` does not take the new tags for the user's.
    assert succeed("make", small.options, "--no-verify")["image"] == small.image
    assert engine.inspect_image(small.image)["Config"]["Cmd"] == ["python"]
    assert envbuild("run", "--", "printenv", "NOTE").stdout.strip() == NOTE
    assert usage.remove(engine, engine.inspect_image(second["image"])["Id"])

    colleague = shutil.copytree(project, project.parent / "colleague")
    pulled = succeed("pull", "--no-verify", cwd=colleague)
    assert (pulled["source"], pulled["image"]) == ("pulled", second["image"])
    assert output_of(pulled["image"]) == f"second {SAID}"
    other = envbuild("pull", "--command", "python", "--registry", registry.name, "--json")
    assert other.json["error"]["code"] == "unknown-version"


def test_a_command_that_cannot_start_fails_the_image(envbuild, write, project, registry):
    write({"train.sh": "#!/bin/sh\r\necho\r\n"})
    (project / "train.sh").chmod(0o755)
    result = envbuild("make", "--command", "./train.sh", "--push", "--registry", registry.name, "--json")
    assert [check["name"] for check in result.json["checks"] if check["status"] == "failed"] == ["command"]
    assert (result.returncode, "pushed" in result.json) == (5, False)
    assert result.json["image"].startswith("envbuild-failed:")


@pytest.mark.parametrize("in_project", [True, False])
def test_a_command_whose_import_is_missing_fails_the_image(envbuild, write, project, registry, in_project):
    write({"train.py": "import pandas"})
    options = () if in_project else ("tf==1.10", "--copy", "train.py", "--command", "python train.py")
    if not in_project:
        (project / "envbuild.yaml").unlink()
    result = envbuild("make", *options, "--push", "--registry", registry.name, "--json")
    assert [check["name"] for check in result.json["checks"] if check["status"] == "failed"] == ["pandas.code"]
    assert (result.returncode, "pushed" in result.json) == (5, False)
    pushed = envbuild("push", result.json["image"], "--registry", registry.name, "--json")
    assert (pushed.returncode, "pushed" in pushed.json) == (5, False)
