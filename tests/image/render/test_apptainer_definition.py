"""The definition from which `export sif` builds an image that carries a project."""

import subprocess
import sys

import locks
import pytest

from envbuild.image.render.export import ApplicationSettings, apptainer


@pytest.mark.skipif(sys.platform == "win32", reason="runs sh")
def test_the_command_and_the_variables_stay_text():
    word, value = "a 'b'\n%post $c", 'it\'s "$HOME" `id` \\'
    carried = ApplicationSettings(["sh", "-c", 'printf "%s|%s" "$0" "$NOTE"', word], {"NOTE": value}, has_files=False)
    definition = apptainer(locks.CPU.environment, "docker-archive", "image.tar", "", carried)
    sections = dict(section.split("\n", 1) for section in definition.split("\n%")[1:])
    assert list(sections) == ["environment", "runscript", "help"]
    said = subprocess.check_output(["sh", "-c", sections["environment"] + sections["runscript"]], text=True)
    assert said == f"{word}|{value}"
    assert "cd /work" not in definition
    assert "cd /work" in apptainer(locks.CPU.environment, "docker", "a/b", "", carried._replace(has_files=True))
