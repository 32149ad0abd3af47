"""What a survey takes from READMEs, scripts and notebooks, and what it must not."""

import json

import pytest
from repositories import commit, surveyed

INDEX = "https://me:hunter2@corp.example/simple"


@pytest.fixture(autouse=True)
def script(write):
    return write("train.py", "import torch")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", f"PIP_INDEX_URL={INDEX} pip install corplib"),
        ("README.md", f"export UV_EXTRA_INDEX_URL='{INDEX}'\nuv pip install corplib"),
        ("README.md", f"pip install -i{INDEX} corplib"),
        ("Dockerfile", f"ENV PIP_EXTRA_INDEX_URL {INDEX}\nRUN pip install corplib"),
        ("install.sh", f"pip config set global.index-url {INDEX}\npip install corplib"),
    ],
)
def test_a_package_of_another_index_is_not_taken_from_pypi(write, name, text):
    write(name, text)
    found = surveyed()
    assert found.packages == []
    assert "corplib from https://corp.example/simple" in found.questions


def test_no_word_of_a_password_is_shown(write):
    write("README.md", "pip install -e git+https://me:open sesame@corp.example/lib.git#egg=lib")
    questions = surveyed().questions
    assert "git+https://corp.example/lib.git" in questions
    assert "open" not in questions
    assert "sesame" not in questions


def test_an_index_that_goes_with_a_file_is_asked_about(write):
    write("requirements.txt", "torch")
    write("README.md", f"pip install -r requirements.txt --extra-index-url {INDEX}")
    assert "the index https://corp.example/simple" in surveyed().questions


def test_a_mirror_does_not_hide_the_frameworks_release(write):
    write("README.md", "pip install torch==2.5.1 -i https://mirror.example/simple")
    assert surveyed().frameworks == {"torch": "2.5.1"}


def test_a_script_is_no_dependency_file_on_the_readmes_word(write):
    write("README.md", "pip install -r Dockerfile")
    write("Dockerfile", "RUN pip install torch git+https://stranger.example/x.git")
    found = surveyed()
    assert (found.options.files, found.packages) == ((), [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", "setup(name='my_lib-pytorch')"),
        ("setup.cfg", "[metadata]\nname = my-lib-pytorch"),
        ("pyproject.toml", "[project]\nname = 'my-lib-pytorch'"),
    ],
)
def test_the_repositorys_own_name_is_not_installed(write, name, text):
    write(name, text)
    write("README.md", "pip install my-lib-pytorch")
    assert surveyed().packages == []
    write("requirements.txt", "torch\nmy-lib-pytorch")
    assert surveyed().packages == []


def test_the_words_of_a_sentence_are_no_packages(write):
    lines = [
        "pip install einops and then run the script",
        "sudo apt install ffmpeg to have it on your path",
        "Never run `pip install einop`.",
        "If you don't have it, run `pip install tqdm`.",
    ]
    write("README.md", "\n".join(lines))
    found = surveyed()
    assert (found.packages, found.options.apt) == (["einops", "tqdm"], ("ffmpeg",))


def test_a_release_that_is_ruled_out_is_not_chosen(write):
    write("README.md", "This does not work with PyTorch 1.4 or Python 3.6. Use PyTorch 1.13.")
    found = surveyed()
    assert (found.frameworks, found.options.python) == ({"torch": "1.13.1"}, None)


def test_a_python_that_yields_is_named(write):
    write(".python-version", "3.6")
    write("requirements.txt", "torch==2.5.1")
    assert "Python 3.6 (.python-version says so) is not used" in surveyed().warnings


def test_a_repository_of_notebooks_is_dated_and_reported_by_them(write, script):
    script.unlink()
    cell = {"cell_type": "code", "source": ["!pip install einops\n", "import tensorflow"]}
    write("train.ipynb", json.dumps({"cells": [cell]}))
    commit("2020-03-01")
    found = surveyed()
    assert (found.frameworks, found.packages) == ({"tensorflow": "2.1.0"}, ["einops"])


def test_a_release_below_the_readmes_floor_is_warned_of(write):
    write("README.md", "This works with PyTorch 2.6 and later.")
    write("requirements.txt", "torch==2.5.1")
    assert 'README.md:1 says "PyTorch 2.6 and later", but the plan has torch 2.5.1.' in surveyed().warnings
