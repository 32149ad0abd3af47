"""`copy`, `command`, `env` and `tools`, from the project file to the packed layer."""

import os
from pathlib import Path
from unittest.mock import Mock

import locks
import pytest
from planning import matrix, typed
from repositories import commit
from stages import resolved

from envbuild.cache.content import Cache
from envbuild.errors import BadInput
from envbuild.image.render.dockerfile import build_context
from envbuild.model import labels
from envbuild.model.machine import Machine
from envbuild.model.options import Options
from envbuild.model.report import Check
from envbuild.pipeline.packing import pack as pack_project
from envbuild.pipeline.query import ImageQuery
from envbuild.pipeline.verify import with_advice
from envbuild.project.files.origin import converted_to_crlf
from envbuild.project.readers.application import application_of
from envbuild.project.readers.image_list import read_image_list
from envbuild.project.readers.project_file import project_text, read_project
from envbuild.services import Services
from envbuild.util.reporter import SILENT


@pytest.fixture
def cache_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def resolution(write, cache_directory):
    """Loads a project that has these keys beside its framework."""

    def resolution(keys="", options=""):
        write("envbuild.yaml", f"frameworks: [torch==2.4.1]\n{keys}")
        services = Services(offline=True, cache=cache_directory)
        services.matrix, services.machine = matrix(), Machine()
        return resolved(typed(options), services)

    write("train.py", "")
    return resolution


@pytest.fixture
def pack(resolution, cache_directory):
    def pack(keys="copy: [.]"):
        return pack_project(resolution(keys), SILENT)

    pack.cache = Cache(cache_directory)
    return pack


@pytest.mark.parametrize(
    "keys",
    [
        "command: [python, train.py, --note, 'a && b', '']\nenv: {A: 1.10, B: '', C: $HOME é}",
        "command: python train.py --note 'a && b' ''\r\nenv: [A=1.10, B=, C=$HOME é]\r\n",
    ],
)
def test_words_and_values_stay_as_they_were_written(resolution, write, keys):
    application = resolution(keys).project.application
    assert application.command == ("python", "train.py", "--note", "a && b", "")
    assert application.variables == {"A": "1.10", "B": "", "C": "$HOME é"}
    options = read_project(Path("envbuild.yaml"), Path()).options
    assert application_of(read_project(write("envbuild.yaml", project_text(options)), Path()).options) == application
    assert application_of(typed(options)) == application


@pytest.mark.parametrize("style", ["|", ">", ""])
def test_a_command_may_go_on_after_a_backslash(resolution, style):
    keys = f"command: {style}\n  python train.py \\\n  --note 'a \\ b' \\\n  last\n"
    assert resolution(keys).project.application.command == ("python", "train.py", "--note", "a \\ b", "last")


def test_options_replace_the_command_and_add_to_the_rest_and_the_lock_is_not_concerned(resolution):
    plain = resolution()
    carrying = resolution("command: [a]\nenv: {A: 1, B: 2}", "--copy . --command 'b c' --env A=3")
    assert (carrying.project.application.command, carrying.project.application.variables) == (
        ("b", "c"),
        {"A": "3", "B": "2"},
    )
    assert plain.project.application is None
    assert (carrying.inputs, carrying.identity_label, carrying.project.lock_path) == (
        plain.inputs,
        plain.identity_label,
        plain.project.lock_path,
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("env: {HF_TOKEN: hunter2}", "HF_TOKEN looks like a secret"),
        ("env: {DATABASE: 'postgres://me:hunter2@db.example/a'}", "DATABASE looks like a secret"),
        ("env: [hunter2]", "NAME=VALUE"),
        ('env: {A: "hunter2\\nRUN x"}', "on one line"),
        ("env: {PATH: '/work/bin:$PATH'}", "would not be replaced"),
        ("env: {A: [1]}", "takes plain values"),
        ("command: [python, train.py, --api-key, hunter2]", "seems to hold a secret"),
        ("command: [sh, -c, 'cd src; HF_TOKEN=hunter2 python a.py']", "seems to hold a secret"),
        ("command: python train.py +wandb.api_key=hunter2", "seems to hold a secret"),
        (f"command: python train.py --token hf_{'hunter2' * 5}", "seems to hold a secret"),
        ("env: {PGPASSWORD: hunter2}", "PGPASSWORD looks like a secret"),
        ("command: python a.py && python b.py", "no shell"),
        ('command: "python a.py\\npython b.py"', "no shell"),
        ("command: A=1 python a.py", "no shell"),
        ("command: python 'a.py", "not closed"),
        ("copy: [missing]", "does not exist"),
    ],
)
def test_a_mistake_is_told_with_its_line_and_without_its_value(resolution, keys, cause):
    with pytest.raises(BadInput, match=rf"^envbuild\.yaml:2: .*{cause}") as error:
        resolution(keys)
    assert "hunter2" not in error.value.message


def test_a_secret_may_come_from_the_job(resolution):
    keys = "command: [sh, -c, 'python train.py --api-key \"$KEY\"']\nenv: {HF_TOKEN_PATH: /run/token}"
    assert resolution(keys).project.application.variables == {"HF_TOKEN_PATH": "/run/token"}


@pytest.mark.parametrize(
    "word", ["HF_TOKEN=$MINE", "HF_TOKEN_PATH=/run/a", "model.eos_token=end", "--token=cls", "use_auth_token=True"]
)
def test_what_only_speaks_of_a_token_is_no_secret(resolution, word):
    assert resolution(f"command: [env, {word}, python]").project.application.command == ("env", word, "python")


def test_a_list_of_images_carries_nothing(write):
    with pytest.raises(BadInput, match="`copy` is not a key here"):
        read_image_list(write("images.yaml", "images:\n  - {spec: torch, copy: [.]}"), Path())


def test_only_the_same_files_command_and_variables_give_the_same_image(resolution, pack, write):
    first = pack()
    os.utime("train.py", (0, 0))
    write(".env", "left out")
    assert pack().application.digest == first.application.digest
    others = [pack("copy: [.]\ncommand: [python]"), pack("copy: [.]\nenv: {A: 1}")]
    Path("train.py").chmod(0o755)
    others.append(pack())
    write("train.py", "edited")
    others.append(pack())

    found = labels.application_labels(first.application)
    assert ImageQuery(resolution(), first).matches_sources_and_gpus(found)
    assert not ImageQuery(resolution(), first).matches_sources_and_gpus({})
    assert not any(
        ImageQuery(resolution(), other).matches_sources_and_gpus(found)
        for other in [*others, first.without_application()]
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("copy: [lib]\ncommand: [python, ./train.py]", r"runs \./train\.py, which `copy` does not take"),
        ("copy: [.]\ncommand: [python, trian.py]", r"trian\.py, which is not in"),
        ("copy: [train.py]\ncommand: [torchrun, train.py]", r"imports lib/model\.py, which"),
        ("copy: [lib]\ncommand: [python, -m, train]", r"imports train\.py, which"),
    ],
)
def test_a_command_that_lacks_a_file_is_refused(pack, write, keys, cause):
    write("train.py", "from lib import model\ntry:\n    import local\nexcept ImportError:\n    pass")
    write("lib/model.py", "")
    write("local.py", "")
    with pytest.raises(BadInput, match=cause):
        pack(keys)
    assert pack("copy: [train.py, lib]\ncommand: [python, train.py]").application.files == ("lib/model.py", "train.py")


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("score --config outputs/cfg.yaml", True),
        ("score outputs/cfg.yaml", True),
        ("python train.py --cfg=.settings.json", True),
        ("sh -c 'cd outputs; score @cfg.yaml'", True),
        ("accelerate launch --config_file outputs/cfg.yaml train.py", True),
        ("score --model outputs/m.pt", True),
        ("python train.py --pretrained outputs/m.pt", True),
        ("python train.py --model outputs/m.pt", False),
        ("score --out outputs/m.pt --save-config outputs/cfg.yaml --dir outputs", False),
        ("score --data outputs/rows.csv outputs/rows.csv --config outputs/new.yaml", False),
        ("sh -c 'score > outputs/cfg.yaml; score --config outputs/cfg.yaml'", False),
        ("score --config outputs/credentials.json", False),
    ],
)
def test_a_file_that_the_command_reads_must_be_copied(pack, write, command, is_refused):
    files = ["outputs/cfg.yaml", "outputs/m.pt", "outputs/rows.csv", "outputs/credentials.json", ".settings.json"]
    for name in files:
        write(name, "1")
    write(".gitignore", "outputs/")
    if is_refused:
        with pytest.raises(BadInput, match=r"names \S+, which `copy` does not take"):
            pack(f"copy: [.]\ncommand: {command}")
    named = ", ".join(files) if is_refused else ""
    assert ("outputs/m.pt" in pack(f"copy: [., {named}]\ncommand: {command}").application.files) is is_refused


@pytest.mark.parametrize("keys", ["copy: [.]", "copy: [train.py]\nwith: [./ops]"])
def test_a_git_lfs_pointer_is_not_shipped(pack, write, keys):
    for name in ("ops/setup.py", "ops/ops/__init__.py"):
        write(name, "")
    write("ops/ops/m.onnx", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    with pytest.raises(BadInput, match=r"LFS pointers .* ops/ops/m\.onnx"):
        pack(keys)
    write(".dockerignore", "**/*.onnx")
    assert "train.py" in pack(keys).application.files


def test_an_empty_submodule_is_shown_and_named_when_an_import_fails(resolution, pack, write):
    write(".gitmodules", '[submodule "a"]\r\n\tpath = libs/a\r\n[submodule "b"]\r\n\tpath = libs/b\r\n')
    write("libs/b/b.py", "")
    Path("libs/a").mkdir()
    reporter, advice = Mock(), "not checked out: libs/a. Run `git submodule update"
    pack_project(resolution("copy: [.]"), reporter)
    assert advice in reporter.warn.call_args[0][0]
    assert advice in with_advice([Check("a.code", "failed", "")], resolution())[0].detail


def test_a_missing_script_of_the_project_suggests_installing_it(resolution, write):
    write("pyproject.toml", '[tool.poetry.scripts]\nsvc = "app.cli:main"')
    checks = [Check("command", "failed", f"{name} is not in the image. Add its package") for name in ("svc", "other")]
    assert ["`with: [.]`" in check.detail for check in with_advice(checks, resolution())] == [True, False]


def test_files_that_git_gave_crlf_are_found(write):
    for name in ("a.py", "b.py"):
        write(name, "").write_bytes(b"1\n")
    commit("2020-01-01")
    Path("a.py").write_bytes(b"1\r\n")
    assert converted_to_crlf(Path()) == ["a.py"]


@pytest.mark.parametrize(
    ("copy", "edited"),
    [
        (".", "ops/ops/__init__.py"),
        (".", "ops/k.cpp"),
        ("train.py", "ops/ops/__init__.py"),
        ("ops/ops/conf", "ops/ops/conf/a.yaml"),
        ("ops/ops/__init__.py", "ops/ops/conf/a.yaml"),
    ],
)
def test_a_local_package_is_shipped_as_it_is_now(pack, write, copy, edited):
    for name in ("ops/setup.py", "ops/k.cpp", "ops/ops/__init__.py", "ops/ops/conf/a.yaml"):
        write(name, "")
    keys = f"with: [./ops]\ncopy: [{copy}]"
    before = pack(keys)
    write(edited, "# edited")
    after = pack(keys)
    assert after.packages != before.packages
    assert after.application.digest != before.application.digest
    assert ("ENVBUILD_CHECKOUT" in after.application.variables) is copy.startswith("ops/")


def test_an_uncommitted_edit_to_a_local_package_marks_the_revision(pack, write):
    for name in ("ops/setup.py", "ops/ops/__init__.py"):
        write(name, "")
    keys = "with: [./ops]\ncopy: [train.py]"
    pack(keys)
    commit("2020-01-01")
    clean = pack(keys).application.revision
    write("ops/ops/__init__.py", "# edited")
    assert pack(keys).application.revision == f"{clean}-dirty"


def test_the_whole_dockerfile(pack, golden):
    packed = pack("copy: [.]\ncommand: [python, train.py, 'a \"b\" $c']\nenv: {NOTE: 'it''s \"$HOME\" \\'}").application
    context = build_context(locks.CPU, None, packed)
    golden("payload.Dockerfile", context["Dockerfile"])
    assert context["project.tar"] == packed.layer


def test_tools_are_offered_and_give_another_environment(resolution, write):
    offered = project_text(Options(specs=("torch",)))
    assert not read_project(write("envbuild.yaml", offered), Path()).options.tools
    assert read_project(write("envbuild.yaml", offered.replace("# tools:", "tools:")), Path()).options.tools
    plain, homely = resolution(), resolution("tools: true")
    assert {"git", "openssh-client"} <= set(homely.plan.lock_spec.user_packages.apt)
    assert homely.environment.name != plain.environment.name
    assert homely.inputs != plain.inputs
