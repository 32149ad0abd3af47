"""Ignore files, compared with git itself and with Docker's reference."""

import subprocess
from pathlib import Path
from random import Random

import pytest
from repositories import listing

from envbuild.project.files.copying import select
from envbuild.project.files.ignore_rules import DockerIgnore

PARTS = ["a", "b", "*", "**", "*.py", "x.py", "?.log", "[ab]", "[^a]", "[!b]*", "x\\.py", "a*"]
FILES = [f"{directory}{name}" for directory in ("", "a/", "b/", "a/a/", "a/b/", "b/a/b/") for name in ("x.py", "y.log")]


def rules(random):
    def line():
        glob = "/".join(random.choices(PARTS, k=random.choice([1, 1, 2, 3])))
        return random.choice(["", "", "!"]) + random.choice(["", "", "/"]) + glob + random.choice(["", "", "/", " "])

    return "\n".join(line() for _ in range(random.randint(1, 4)))


@pytest.mark.parametrize("projects", [15, pytest.param(400, marks=pytest.mark.slow)])
def test_what_is_ignored_is_what_git_ignores_with_a_repository_or_none(tmp_path, projects):
    random, top = Random(15), tmp_path / "top"
    for number in range(projects):
        for name in FILES:
            (path := top / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        for directory in ("", "a"):
            (top / str(number) / directory / ".gitignore").write_text(rules(random))
    subprocess.run(["git", "init", "--quiet", tmp_path / "elsewhere"], check=True)
    git = ["git", "-c", "core.excludesFile=", f"--git-dir={tmp_path}/elsewhere/.git", "--work-tree=."]
    listed = subprocess.check_output([*git, "ls-files", "--others", "--exclude-standard"], cwd=top, text=True).split()
    expected = {name for name in listed if not name.endswith(".gitignore")}
    assert 0.2 < len(expected) / len(FILES) / projects < 0.8
    assert set(map(str, select(listing(top), [top]).sizes)) == expected
    (top / "tracked").touch()
    for words in (["init", "--quiet"], ["config", "core.excludesFile", ""], ["add", "tracked"]):
        subprocess.run(["git", *words], cwd=top, check=True)
    assert set(map(str, select(listing(top), [top]).sizes)) == {*expected, "tracked"}


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("*.csv\nruns/", ["lib/a.py", "train.py"]),
        ("new/app/*\n!new/app/train.py", ["train.py"]),
        *((whole, ["a.csv", "lib/a.py", "lib/b.csv", "runs/a.txt", "train.py"]) for whole in ("*", "new", "app/")),
    ],
)
def test_the_parent_repositorys_rules_apply_to_a_new_subproject_unless_it_is_ignored(write, patterns, expected):
    subprocess.run(["git", "init", "--quiet"], check=True)
    write(".gitignore", patterns)
    for name in ("train.py", "a.csv", "lib/a.py", "lib/b.csv", "runs/a.txt"):
        write(f"new/app/{name}", "")
    assert list(map(str, select(listing("new/app"), [Path("new/app")]).sizes)) == expected


@pytest.mark.parametrize(
    ("patterns", "ignored", "kept"),
    [
        ("*.md", ["README.md"], ["docs/a.md"]),
        ("*/temp*\ntemp?", ["a/temporary.txt", "a/temp/b", "tempa"], ["temp", "a/b/temp"]),
        ("**/*.go\n**.rs", ["a.go", "a/b/c.go", "a/b.rs"], ["a.gox"]),
        ("*.md\n!README*.md\nREADME-secret.md", ["a.md", "README-secret.md"], ["README.md"]),
        ("  /data/ \n./logs/../runs\n# a\n.", ["data", "data/a", "runs/b"], ["# a", "logs/a", "a/data"]),
        ("data\n! data/**/*.py", ["data/a.bin"], ["data/a.py", "data/b/c.py"]),
        ("*\n!src", ["a", "b/src"], ["src/a/b.py"]),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_dockerignore(tmp_path, patterns, ignored, kept, encoding, newline):
    Path(tmp_path, ".dockerignore").write_text(patterns, encoding=encoding, newline=newline)
    rules = DockerIgnore(tmp_path)
    assert [name for name in [*ignored, *kept] if rules.ignores(tuple(name.split("/")))] == ignored


def test_a_directory_is_read_only_if_an_exception_could_lie_in_it(tmp_path):
    Path(tmp_path, ".dockerignore").write_text("*\n!README.md\n!data/*/labels.txt")
    rules = DockerIgnore(tmp_path)
    directories = ["data", "data/a", "data/a/b", "runs"]
    assert [name for name in directories if rules.may_keep_below(tuple(name.split("/")))] == ["data", "data/a"]
