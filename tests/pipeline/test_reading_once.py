"""`envbuild run` opens each dependency file once, however many times it plans."""

import json
import os
import subprocess
import sys

import pytest

COUNT_OPENS = """
import atexit, collections, json, os, sys
opened = collections.Counter()
sys.addaudithook(lambda event, args: event == "open" and opened.update([os.path.abspath(str(args[0]))]))
atexit.register(lambda: print(json.dumps(opened)))
from envbuild.cache import stamps
stamps._TIMESTAMP_RESOLUTION = 0  # a file that was written seconds ago is also hashed, since its times prove nothing
from envbuild.cli.entry import main
main()
"""
DEPENDENCY_FILES = {
    "requirements.txt": "-r base.txt\ntqdm\n",
    "base.txt": "torch==2.4.1\n",
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["rich"]\n',
}
PROJECT = {"envbuild.yaml": "files: [requirements.txt, pyproject.toml]\n"}


@pytest.mark.parametrize(
    ("project_file", "options"),
    [({}, ()), ({}, ("-f", "requirements.txt", "-f", "pyproject.toml")), (PROJECT, ("--with", "six"))],
    ids=["detected", "named-files", "project"],
)
def test_run_opens_each_file_once(tmp_path, project_file, options):
    root = tmp_path / "project"
    root.mkdir()
    files = DEPENDENCY_FILES | project_file
    for name, text in (files | {"train.py": "import torch\n"}).items():
        (root / name).write_text(text)
    env = {"ENVBUILD_CACHE": str(tmp_path / "cache"), "ENVBUILD_ENGINE": "docker", "DOCKER_HOST": f"unix://{root}/none"}
    argv = [sys.executable, "-c", COUNT_OPENS, "run", "--offline", *options, "--", "python", "train.py"]
    for _ in range(2):  # the second run finds the detection in the cache
        result = subprocess.run(argv, cwd=root, env=os.environ | env, capture_output=True, text=True)
        assert result.returncode == 4 and "No Docker engine" in result.stderr, result.stderr
        opened = json.loads(result.stdout)
        assert {name: opened.get(str(root / name)) for name in files} == dict.fromkeys(files, 1)
