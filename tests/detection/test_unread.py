"""Which code has no part in detection, and how the user learns of it."""

import json

import pytest
from repositories import commit, surveyed

from envbuild.errors import BadInput


@pytest.mark.parametrize("has_repository", [False, True])
def test_ignored_files_do_not_choose_the_framework(write, has_repository):
    write("train.py", "import tensorflow as tf\ntf.keras.Model()")
    write("requirements.txt", "tensorflow>=1.15")
    write(".gitignore", "scratch/\nenvironment.yml")
    if has_repository:
        commit("2024-06-01")
    before = surveyed()
    write("scratch/old.py", "import tensorflow as tf\ntf.placeholder()")
    write("environment.yml", "dependencies: [tensorflow=1.15]")
    after = surveyed()
    assert after.options == before.options
    assert after.frameworks["tensorflow"].startswith("2.")
    assert "Not read, since git ignores them: scratch." in after.questions


def test_an_ignored_module_is_still_the_projects_own(write):
    write("train.py", "import torch, local_paths, generated, fast_ops, wandb")
    write(".gitignore", "local_paths.py\ngenerated/\n*.so\nwandb/")
    for name in ("local_paths.py", "generated/a_pb2.py", "fast_ops.cpython-311.so", "wandb/debug.log"):
        write(name, "")
    found = surveyed()
    assert found.packages == ["wandb"]
    assert found.questions == "Not read, since git ignores them: generated, local_paths.py."


def test_a_notebook_is_read_whatever_its_size(write):
    cell = {"cell_type": "code", "source": ["import jax"], "outputs": [{"data": {"image/png": "A" * 21 * 10**6}}]}
    write("train.ipynb", json.dumps({"cells": [cell]}))
    assert "jax" in surveyed().frameworks


def test_a_damaged_notebook_is_reported(write):
    write("train.ipynb", '{"cells": [')
    with pytest.raises(BadInput, match=r"Not read, because the files are damaged.*: train\.ipynb"):
        surveyed()
    write("train.py", "import torch")
    assert "train.ipynb" in surveyed().questions
