"""What `resolve` answers with the matrix of the first release. `pytest --update-golden` records the answers anew."""

import json
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest
import yaml

from builder.cli import app, resolve
from builder.matrix import loading
from builder.model.lockfile import recipe_digest

HERE = Path(__file__).parent
FOLDERS = yaml.safe_load((HERE / "requests.yaml").read_bytes())
cached_loads = cache(loading.loads)


@pytest.fixture
def answer(monkeypatch, capsys, tmp_path):
    """Runs `resolve --json` in this process, on a machine with no GPU, and adds the recipe's digest."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(loading, "MATRIX", HERE / "matrix.yaml")
    monkeypatch.setattr(loading, "loads", cached_loads)
    monkeypatch.setattr(app.signal, "signal", lambda *_: None)
    document = resolve.plan_document
    monkeypatch.setattr(resolve, "plan_document", lambda g: document(g) | {"recipe": recipe_digest(g.plan.recipe)})

    def run(line):
        monkeypatch.setattr(sys, "argv", ["envbuild", "resolve", *shlex.split(line), "--json"])
        with pytest.raises(SystemExit):
            app.main()
        return {key: value for key, value in json.loads(capsys.readouterr().out).items() if value}

    return run


@pytest.mark.parametrize("folder", FOLDERS)
def test_plans_refusals_and_alternatives_are_as_recorded(folder, answer, pytestconfig):
    for name, text in FOLDERS[folder]["files"].items():
        Path(name).write_text(text, encoding="utf-8")
    answers = {line: answer(line) for line in FOLDERS[folder]["requests"]}

    record = HERE / "answers" / f"{folder}.jsonl"
    if pytestconfig.getoption("--update-golden"):
        record.write_text("".join(f"{json.dumps(pair)}\n" for pair in answers.items()), encoding="utf-8")
    assert answers == dict(map(json.loads, record.read_text(encoding="utf-8").splitlines()))
