"""Other tools' locks, Dockerfiles and install scripts."""

import json

import pytest

from envbuild.errors import BadInput

COMMIT = "a" * 40
PROJECT = "[project]\nname = 'toy'\ndependencies = ['torch', 'numpy', 'kit @ git+https://git.example/kit@main']"
UV = f"""
[[package]]
name = "toy"
version = "1"
source = {{ editable = "." }}
[[package]]
name = "torch"
version = "2.3.1"
[[package]]
name = "torch"
version = "2.3.1+cpu"
[[package]]
name = "numpy"
version = "1.24.4"
resolution-markers = ["python_full_version < '3.10' and extra != 'extra-3-toy-cpu'"]
[[package]]
name = "numpy"
version = "1.26.4"
resolution-markers = ["python_full_version >= '3.10'", "extra == 'extra-3-toy-cpu'"]
[[package]]
name = "pytest"
version = "8.0"
[[package]]
name = "kit"
version = "1"
source = {{ git = "https://git.example/kit?rev=main#{COMMIT}" }}
"""
POETRY = f"""
[[package]]
name = "torch"
version = "2.3.1"
[[package]]
name = "NumPy"
version = "1.26.4"
[[package]]
name = "pytest"
version = "8.0"
[[package]]
name = "kit"
version = "1"
source = {{ type = "git", url = "https://git.example/kit", resolved_reference = "{COMMIT}" }}
"""


@pytest.mark.parametrize(("name", "text"), [("uv.lock", UV), ("poetry.lock", POETRY)], ids=["uv", "poetry"])
def test_a_projects_lock_pins_what_the_project_needs(write, plan, name, text):
    write("pyproject.toml", PROJECT)
    outcome = plan(text, name, python="3.11")
    assert (outcome.stack[0], outcome.packages) == (
        "torch 2.3.1",
        [f"kit @ git+https://git.example/kit@{COMMIT}", "numpy"],
    )
    assert outcome.extras.constraints == ("numpy==1.26.4", "pytest==8.0")


def test_a_lock_that_stands_alone_keeps_a_private_package_to_its_index(plan):
    pylock = "[[packages]]\nname='jax'\nversion='0.4.30'\n[[packages]]\nname='corp'\nversion='1'\nindex='https://corp.example/s'"
    pipenv = {
        "_meta": {"sources": [{"name": "corp", "url": "https://corp.example/s"}]},
        "default": {"jax": {"version": "==0.4.30"}, "corp": {"version": "==1", "index": "corp"}},
        "develop": {"pytest": {"version": "==8"}},
    }
    for outcome in (plan(pylock, "pylock.toml"), plan(json.dumps(pipenv), "Pipfile.lock")):
        assert (outcome.stack[0], outcome.packages) == ("jax 0.4.30", ["corp==1"])
        assert outcome.extras.package_indexes == (("corp", "https://corp.example/s"),)


@pytest.mark.parametrize(
    ("name", "text"), [("uv.lock", "package = [1]"), ("Pipfile.lock", "["), ("Pipfile.lock", "[]")]
)
def test_a_broken_lock_is_rejected(plan, name, text):
    with pytest.raises(BadInput, match=name):
        plan(text, name)


def test_a_dockerfile(write, plan):
    write("requirements.txt", "six")
    outcome = plan(
        r"""
        FROM tensorflow/tensorflow:2.4.2-gpu
        RUN apt-get update && apt-get install -y --no-install-recommends build-essential ffmpeg \
            cuda-tools-$(cut -f1 <<< $V) hmmer
        RUN pip install -U pip tqdm==4.1 && pip3 install --no-cache-dir -r /app/requirements.txt
        RUN pip install "tqdm>=4.50" $MORE
        RUN pip install corp -i https://corp.example/simple
        """,
        "Dockerfile",
    )
    assert (outcome.stack, outcome.packages) == (("tensorflow 2.4.2", "11.0"), ["six", "tqdm>=4.50"])
    assert outcome.extras.apt == ("ffmpeg", "hmmer")
    assert "comes from a custom index" in outcome.left_out[6]
