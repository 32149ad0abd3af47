"""Which files of a user's directory a build gets."""

from pathlib import Path

import pytest
from repositories import commit, git

from envbuild.errors import BadInput
from envbuild.project.files import package
from envbuild.project.files.package import package_files


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes files into a new current directory, and lists one of its packages."""
    monkeypatch.chdir(tmp_path)

    def files(written, directory=".", others=()):
        for name, content in written.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode())
        if Path(directory).resolve().is_relative_to(Path.cwd()):
            Path(directory, "pyproject.toml").touch()
        return [str(name) for name in package_files(Path(), directory, others) if str(name) != "pyproject.toml"]

    return files


@pytest.mark.parametrize(
    "name",
    [
        *(".env", "prod.env", ".git/config", ".aws/credentials", "id_rsa", "pkg/server.pem", "pkg/credentials.json"),
        *(
            "kaggle.json",
            "my-service-account.json",
            "secrets.yaml",
            "secrets/db.txt",
            "pkg/hf_token.txt",
            "client_secret_1.a.json",
        ),
        *("build/lib/x.py", "x.egg-info/PKG-INFO", "pkg/__pycache__/x.pyc", "pkg/_C.so", "envbuild.lock"),
        *("data/labels.txt", "model.pth", "images/cat.JPG", "notes.ipynb", "venv/pyvenv.cfg", "results/a.json"),
    ],
)
def test_secrets_data_and_output_stay_out(files, name):
    assert files({"setup.py": "", "pkg/__init__.py": "", name: "x"}) == ["pkg/__init__.py", "setup.py"]


@pytest.mark.parametrize(
    "name",
    [
        *("README.md", "VERSION", "configs/a.yaml", "csrc/k.cu", "data/loader.py", "pkg/secrets.py"),
        *("pkg/weights/tiny.pth", "pkg/data/vocabulary.txt.gz", "pkg/build/__init__.py"),
    ],
)
def test_code_and_what_a_package_ships_go_in(files, name):
    assert name in files({"pkg/__init__.py": "", name: "x"})


@pytest.mark.parametrize("patterns", ["*.gen.c\n!keep.gen.c\n/top.c\n", "\ufeff*.gen.c \r\n!keep.gen.c\r\n!\r\n/top.c"])
def test_gitignore_counts_from_above_and_from_within(files, patterns):
    sources = dict.fromkeys(["ops/a.gen.c", "ops/keep.gen.c", "ops/top.c", "ops/sub/b.c", "ops/sub/c.gen.c"], "")
    written = {".gitignore": patterns, "ops/sub/.gitignore": "b.c\n!c.gen.c", **sources}
    assert files(written, "ops") == ["keep.gen.c", "sub/c.gen.c", "top.c"]


def test_what_was_committed_in_spite_of_a_pattern_goes_in(files):
    files({".gitignore": "lib/\n", "lib/mine.c": "", "lib/generated.c": ""})
    git("init")
    git("add", "--force", "lib/mine.c")
    commit("2020-01-01")
    assert files({}) == ["lib/mine.c"]


def test_a_repository_that_starts_above_the_project_has_its_say(files, monkeypatch):
    files({".gitignore": "local_*.py", "project/a.py": "", "project/local_settings.py": ""}, "project")
    commit("2020-01-01")
    monkeypatch.chdir("project")
    assert files({}) == ["a.py"]


def test_a_loop_of_links_and_a_rendered_directory_do_no_harm(files):
    Path("loop").symlink_to("loop")
    assert files({"context/installers.tar": "", "context/scripts/a.py": ""}) == ["loop"]


def test_another_package_of_the_project_is_not_part_of_this_one(files):
    assert files({"setup.py": "", "ops/setup.py": ""}, others=[".", "ops"]) == ["setup.py"]


def test_a_link_leads_only_to_what_the_project_could_give_anyway(files):
    files({"ops/a.c": "", "README.md": "", ".gitignore": "local/", "local/private.c": "", ".env": ""})
    links = {"inside.c": "a.c", "README.md": "../README.md"}
    for name, target in (links | {"b.c": "../local/private.c", "c.c": "../.env", "d.c": __file__}).items():
        Path("ops", name).symlink_to(target)
    assert files({}, "ops") == ["README.md", "a.c", "inside.c"]
    Path("away").symlink_to(Path.cwd().parent)
    with pytest.raises(BadInput, match="away holds no package"):
        files({}, "away")


def test_a_surprising_size_is_rejected_with_the_largest_files(files, monkeypatch):
    monkeypatch.setattr(package, "MAX_BYTES", 100)
    with pytest.raises(BadInput, match=r"largest are pkg/big\.bin, "):
        files({"pkg/__init__.py": "", "pkg/big.bin": "x" * 101})
