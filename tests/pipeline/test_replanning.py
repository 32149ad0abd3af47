"""What shows only while locking, against PyPI itself."""

import pytest

pytestmark = pytest.mark.network


def test_a_project_gets_the_python_that_its_packages_need_and_its_lock_stays_current(envbuild, tmp_path):
    (tmp_path / "envbuild.yaml").write_text("frameworks: [torch==2.6]\ngpu: true\nwith: [xformers]\n")
    locked = envbuild("lock", "--json", cwd=tmp_path)
    assert "-py3.12-" in locked.json["name"]
    assert "so the image gets Python 3.12" in locked.stderr
    assert envbuild("lock", "--locked", cwd=tmp_path).returncode == 0
    assert envbuild("resolve", "--json", cwd=tmp_path).json["name"] == locked.json["name"]


def test_a_python_that_was_asked_for_stays_and_another_is_offered(envbuild, tmp_path):
    words = ["torch==2.6", "--gpu", "--python", "3.13", "--with", "xformers"]
    error = envbuild("lock", *words, "--json", cwd=tmp_path).json["error"]
    assert "pin" not in error["message"]
    assert error["alternatives"][0] == "envbuild make torch==2.6 --gpu --python 3.12 --with xformers"


def test_a_companion_that_has_ended_is_refused_with_the_last_framework_that_it_suits(envbuild, tmp_path):
    error = envbuild("lock", "torch==2.4", "--gpu", "--with", "torchtext", "--json", cwd=tmp_path).json["error"]
    assert error["alternatives"] == ["envbuild make torch==2.3.1 --gpu --with torchtext"]
