"""The results of `resolve` with a frozen matrix. `pytest --update-golden` records them again."""

import json
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest
import yaml

from envbuild.cli import app, resolve
from envbuild.matrix import loading
from envbuild.model.lockfile import spec_digest

HERE = Path(__file__).parent
DIRECTORIES = yaml.safe_load((HERE / "requests.yaml").read_bytes())
cached_loads = cache(loading.loads)

KEPT = ("name", "frameworks", "python", "cuda", "cudnn", "as_of", "recipe", "serves", "fit", "instead")
KEPT += ("requirements", "packages", "constraints", "apt", "indexes", "base")


def without_prose(document):
    """Keep the names, versions, digests and error codes of a `resolve` document, so that messages can be reworded."""
    kept = {key: document.get(key) for key in KEPT}
    for key in ("left_out", "changed"):
        kept[key] = [f"{note['file']}:{note['line']}" for note in document.get(key) or ()]
    if error := document.get("error"):
        kept |= {"error": error["code"], "alternatives": error.get("alternatives")}
    return {key: value for key, value in kept.items() if value}


@pytest.fixture
def answer(monkeypatch, capsys, tmp_path):
    """Run `resolve --json` in this process, on a machine with no GPU, and add the digest of the lock spec."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(loading, "MATRIX", HERE / "matrix.yaml")
    monkeypatch.setattr(loading, "loads", cached_loads)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    document = resolve.plan_document
    monkeypatch.setattr(resolve, "plan_document", lambda g: document(g) | {"recipe": spec_digest(g.plan.lock_spec)})

    def run(line):
        monkeypatch.setattr(sys, "argv", ["envbuild", "resolve", *shlex.split(line), "--json"])
        with pytest.raises(SystemExit):
            app.main()
        return without_prose(json.loads(capsys.readouterr().out))

    return run


@pytest.mark.parametrize("directory", DIRECTORIES)
def test_plans_errors_and_alternatives_are_as_recorded(directory, answer, pytestconfig):
    for name, text in DIRECTORIES[directory]["files"].items():
        Path(name).write_text(text, encoding="utf-8")
    answers = {line: answer(line) for line in DIRECTORIES[directory]["requests"]}

    record = HERE / "answers" / f"{directory}.jsonl"
    if pytestconfig.getoption("--update-golden"):
        record.write_text("".join(f"{json.dumps(pair)}\n" for pair in answers.items()), encoding="utf-8")
    assert answers == dict(map(json.loads, record.read_text(encoding="utf-8").splitlines()))
