import json
import os
from dataclasses import replace
from pathlib import Path

import fake_smi
import locks
import pytest

from envbuild.errors import BadInput
from envbuild.model.lock_diff import changes
from envbuild.model.options import Options
from envbuild.project.readers.project_file import find_project, project_text, read_project
from envbuild.resolver.planner import plan_request


def test_what_is_written_is_read_back(write):
    options = Options(
        specs=("tf>=2.9,<2.11",),
        files=(write("my deps/#1.txt", "six"),),
        gpu=True,
        python="3.10",
        cuda="11.2",
        card="GTX 1080 Ti",
        driver="470.10",
        packages=("rich[jupyter]; os_name == 'posix'", "b @ git+https://git.example/b#subdirectory=c"),
        apt=("g++",),
        as_of="2023-06-30",
        devel=True,
        base="company/base:1",
    )
    assert read_project(write("envbuild.yaml", project_text(options)), Path()).options == options


def test_a_file_as_people_type_it(write):
    options = read_project(
        write("envbuild.yaml", "frameworks: tf==2.9\npython: 3.10\ngpu: Yes\nwith:\n".encode("utf-16")), Path()
    ).options
    assert options == Options(specs=("tf==2.9",), python="3.10", gpu=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pyhton: 3.10", "Did you mean `python`"),
        ("as_of: 2023-01-01", "Did you mean `as-of`"),
        ("packages: [six]", "Did you mean `with`"),
        ("zzz: 1", "The keys are format, "),
        ("format: 2", "Upgrade envbuild"),
        ("gpu: rtx4090", "under `card`"),
        ("python: [3.9]", "one plain value"),
        ("with: [{six: 1.16}]", "a list of plain values"),
        ("with: [six 1.16]", "six==1.16"),
        ("files: [gone.txt]", "does not exist"),
        ("python: banana", "not a Python version"),
        ("card: banana", "banana"),
        ("as-of: soon", "not a date"),
        ("frameworks: [jax]", "line 1 has this key too"),
    ],
)
def test_a_mistake_is_told_with_its_line(write, facts, line, message):
    with pytest.raises(BadInput, match=rf"^envbuild.yaml:2: .*{message}"):
        plan_request(read_project(write("envbuild.yaml", f"frameworks: [torch]\n{line}"), Path()).options, facts)


def test_the_project_is_found_from_a_directory_below_it(write, monkeypatch):
    write("envbuild.yaml", "files: [requirements.txt]")
    write("requirements.txt", "torch")
    monkeypatch.chdir(write("src/train.py", "").parent)
    assert read_project(find_project(Path()), Path()).options.files == (Path("../requirements.txt"),)
    write(".git", "gitdir: elsewhere")
    assert find_project(Path()) is None


def test_options_replace_values_and_add_to_lists():
    project = Options(specs=("torch",), gpu=True, card="A100", driver="535", packages=("six",))
    assert project.overlaid(Options(packages=("tqdm",), card="T4")) == replace(
        project, packages=("six", "tqdm"), card="T4", driver=None
    )
    assert project.overlaid(Options(cpu=True)) == Options(specs=("torch",), cpu=True, packages=("six",))


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for nvidia-smi is a POSIX script")
def test_a_project_gives_the_same_plan_on_any_machine(write, envbuild, tmp_path):
    write("requirements.txt", "torch==2.1.2\npywin32")
    fake_smi.install(tmp_path, [fake_smi.H100 | {"driver_version": "535.104.05"}])
    first = envbuild(
        "init", "--offline", "--with", "b @ git+https://me:s3cret@git.example/b", "--json", env={"PATH": tmp_path}
    )
    assert (first.json["card"], first.json["fit"]) == ("NVIDIA H100 80GB HBM3", "native")
    assert "s3cret" not in Path("envbuild.yaml").read_text() + first.stdout + first.stderr

    fake_smi.install(tmp_path, [fake_smi.H100 | {"driver_version": "470.82.01"}])
    second = envbuild("resolve", "--json", env={"PATH": tmp_path}).json
    assert second["name"] == first.json["name"]
    assert any("470.82.01" in warning for warning in second["warnings"])
    reason = "this package is for Windows or macOS only"
    assert second["left_out"] == [{"file": "requirements.txt", "line": 2, "text": "pywin32", "reason": reason}]
    assert "--force" in envbuild("init").stderr


def test_init_does_not_hide_a_project_file_with_the_other_ending(write, envbuild):
    write("envbuild.yml", "frameworks: [jax]")
    refused = envbuild("init", "tf==2.9", "--cpu")
    assert (refused.returncode, "envbuild.yml" in refused.stderr, Path("envbuild.yaml").exists()) == (2, True, False)
    assert envbuild("init", "tf==2.9", "--cpu", "--force").returncode == 0
    assert read_project(find_project(Path()), Path()).options.specs == ("tf==2.9",)


def test_changes_between_locks():
    tensorflow, termcolor = locks.CPU.layers["framework"]
    layers = {
        "framework": (replace(tensorflow, version="1.1"),),
        "packages": (termcolor,),
        "apt": locks.EXTRAS.layers["apt"],
    }
    layers["python"] = (replace(locks.CPU.layers["python"][0], sha256="f" * 64),)
    new = replace(locks.CPU, layers={**locks.CPU.layers, **layers, "base": ()})
    assert [(change.name, change.old and change.old[:3], change.new) for change in changes(locks.CPU, new)] == [
        ("tensorflow", "1.0", "1.1"),
        ("python", "1.0", "1.0 (ffffffff)"),
        ("base-passwd", "1.0", None),
        ("less", None, "1.0"),
    ]


@pytest.mark.network
def test_the_life_of_a_projects_lock(write, envbuild, tmp_path):
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path.as_posix()}/none.sock"}
    write("envbuild.yaml", "files: [requirements.txt]")
    write("requirements.txt", "tensorflow==2.9.2")
    assert "There is no envbuild.lock" in envbuild("make", "--locked").stderr

    assert envbuild("make", "--json", env=no_engine).json["error"]["code"] == "no-engine"
    first = Path("envbuild.lock").read_bytes()

    # A looser line makes the lock stale, but moves no package. An option is for one command only.
    write("requirements.txt", "# now any patch\ntensorflow==2.9.*")
    assert "to `requirement: tensorflow==2.9.*`" in envbuild("lock", "--locked").stderr
    assert envbuild("lock", "--json").json["changes"] == []
    second = Path("envbuild.lock").read_bytes()
    assert json.loads(second)["layers"] == json.loads(first)["layers"]
    assert envbuild("make", "--with", "tqdm", "--json", env=no_engine).json["error"]["code"] == "no-engine"
    assert Path("envbuild.lock").read_bytes() == second

    write("requirements.txt", "tensorflow==2.9.*\ntqdm==4.64.0")
    stale = envbuild("make", "--locked")
    assert (stale.returncode, "is stale" in stale.stderr) == (2, True)
    upgraded = envbuild("lock", "--upgrade", "--json").json["changes"]
    assert {"name": "tensorflow-cpu", "kind": "python", "old": "2.9.2", "new": "2.9.3", "build_tool": False} in upgraded
    assert {"name": "tqdm", "kind": "python", "old": None, "new": "4.64.0", "build_tool": False} in upgraded
    assert json.loads(Path("envbuild.lock").read_bytes())["environment"]["name"].startswith("tf2.9.3-")

    write("requirements.txt", "tensorflow==2.9.*\ntqdm==4.64.0\ngast==0.5.3")
    conflict = envbuild("lock", "--json").json["error"]
    assert conflict["code"] == "conflict"
    assert "requirements.txt:3  gast==0.5.3" in conflict["message"]
    assert "requirements.txt:2" not in conflict["message"]


def test_a_range_in_a_one_line_list_stays_whole(write):
    options = read_project(
        write("envbuild.yaml", "frameworks: [torch>=2.0,<2.3, jax]\nwith: [numpy>=1.20, <1.24]"), Path()
    ).options
    assert (options.specs, options.packages) == (("torch>=2.0,<2.3", "jax"), ("numpy>=1.20,<1.24",))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("tensorflow: 2.9", "frameworks: [tensorflow==VERSION]"),
        ("frameworks:\n- tf: 2.9", "- tf==2.9"),
        ("frameworks: [jax[cuda12]]", "put quotes around"),
    ],
)
def test_a_framework_in_the_wrong_form_is_shown_the_right_one(write, text, said):
    with pytest.raises(BadInput) as caught:
        read_project(write("envbuild.yaml", text), Path())
    assert said in caught.value.message


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for nvidia-smi is a script")
def test_init_says_when_the_driver_is_broken(write, envbuild, tmp_path):
    fake_smi.install(tmp_path, afterwards="sys.exit('Driver/library version mismatch')")
    assert "version mismatch" in envbuild("init", "tf==2.9", "--json", env={"PATH": tmp_path}).json["advice"][0]
