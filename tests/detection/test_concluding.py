"""From a repository to a plan, with no network."""

import json
import os
from datetime import datetime
from pathlib import Path

import pytest
from repositories import commit, git, surveyed

from envbuild.errors import BadInput, Conflict
from envbuild.project.readers.project_file import read_project

CODE = "import torch\n" + "x = 1\n" * 100


def test_an_open_pin_gets_what_the_code_can_run_on(write):
    write("requirements.txt", "tensorflow>=1.10")
    write("train.py", "import tensorflow as tf\nslim = tf.contrib.slim")
    found = surveyed()
    assert (found.frameworks, found.warnings) == ({"tensorflow": "1.15.5"}, "")
    assert "train.py:2" in found.detection.concluded("specs")[0].evidence


def test_the_readme_and_the_imports_stand_in_for_a_dependency_file(write):
    write("README.md", "We ran this on [TensorFlow](https://tf.example/2.0) 1.13 under Python 3.6.")
    write("train.py", "import numpy, torchvision_like\nimport tensorflow as tf\nfrom PIL import Image")
    found = surveyed()
    assert (found.frameworks, found.python, found.packages) == ({"tensorflow": "1.13.2"}, "3.6", ["numpy", "pillow"])
    assert found.plan.lock_spec.required == ()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "First run `pip install torch==2.5.1`, then install the requirements."),
        ("INSTALL.md", "```\n$ conda install -c pytorch \\\n  pytorch=2.5.1 torchvision\n```"),
        ("docker/Dockerfile", "ARG V=2.5.1\nFROM pytorch/pytorch:${V}-cuda12.4-cudnn9-runtime"),
        ("install.sh", "set -e\npython -m pip install 'torch==2.5.1' > log"),
        ("cog.yaml", "build:\n  python_packages: [torch==2.5.1]"),
    ],
)
def test_instructions_give_the_framework_that_the_file_leaves_out(write, name, text):
    write("requirements.txt", "tqdm")
    write("train.py", "import torch, tqdm")
    write(name, text)
    found = surveyed()
    assert (found.frameworks, found.packages) == ({"torch": "2.5.1"}, ["tqdm"])


def test_the_date_is_that_of_the_last_real_change(write):
    write("train.py", CODE)
    commit("2021-05-01")
    write("train.py", CODE + "y = 2\n")
    commit("2021-06-01")
    write("README.md", "words\n" * 500)
    write("train.py", CODE + "y = 3\n")
    commit("2025-01-01")
    write("requirements.txt", "six\n" * 200)
    commit("2025-02-01", author="dependabot[bot]")
    found = surveyed()
    assert (found.frameworks, found.options.as_of, found.warnings) == ({"torch": "1.8.1"}, "2021-06-01", "")


def test_a_pinned_frameworks_packages_are_of_the_codes_date(write):
    write("requirements.txt", "torch==1.11.0\ndiffusers")
    write("train.py", "from diffusers import StableDiffusionPipeline")
    assert surveyed().packages == ["diffusers>=0.2"]
    commit("2022-11-16")
    found = surveyed()
    assert (found.packages, str(found.plan.lock_spec.as_of)) == (["diffusers"], "2022-11-16")


def test_a_shallow_clone_and_a_download_are_dated_as_a_guess(write, tmp_path, monkeypatch):
    write("train.py", CODE)
    commit("2019-06-01")
    write("README.md", "@article{a, year={2019}}")
    commit("2025-06-01")
    git("clone", "--depth", "1", tmp_path.as_uri(), str(clone := tmp_path / ".clone"))
    monkeypatch.chdir(clone)
    found = surveyed()
    assert (found.frameworks, "is a guess" in found.warnings) == ({"torch": "1.3.1"}, True)


def test_with_no_history_the_files_times_count(write):
    moment = datetime(2020, 9, 1, 12).timestamp()
    assert write("train.py", CODE) and "The code's date is unknown" in surveyed().warnings
    os.utime("train.py", (moment, moment))
    found = surveyed()
    assert (found.frameworks, "is a guess" in found.warnings) == ({"torch": "1.6.0"}, True)


def test_a_downloaded_git_config_runs_nothing(write):
    write("train.py", CODE)
    write(".gitattributes", "*.py diff=mine")
    commit("2021-05-01")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.mine.textconv", "gpg.program"):
        git("config", key, "touch ran;")
    git("config", "log.showSignature", "true")
    assert (surveyed().options.as_of, Path("ran").exists()) == ("2021-05-01", False)


def test_an_untrusted_repository_gains_nothing_by_being_read(write):
    write("setup.py", "open('ran', 'w')\nsetup(name='toy', install_requires=['torch==2.3.1'])")
    write("train.py", "import torch, lure, fetched, corp_tool")
    write(
        "README.md",
        """
        pip install toy
        pip install git+https://me:s3cret@git.example/fetched
        pip install corp-tool --extra-index-url https://index.example/simple
        """,
    )
    found = surveyed()
    assert (found.packages, found.plan.lock_spec.user_packages.indexes, Path("ran").exists()) == ([], (), False)
    assert all(word in found.questions for word in ("lure", "git.example/fetched", "index.example"))
    assert "s3cret" not in found.questions


def test_removed_apis_bound_open_packages_and_question_pins(write):
    write("requirements.txt", "tensorflow==1.15.5\nscipy>=1.0\npillow==10.0.0")
    write("train.py", "from scipy.misc import imread\nfrom PIL import Image\nImage.ANTIALIAS")
    found = surveyed()
    assert "scipy<1.3,>=1.0" in found.packages
    assert "train.py:3 uses PIL.Image.ANTIALIAS" in found.warnings


def test_contradictions_are_resolved_unless_the_user_names_the_file(write):
    write("requirements.txt", "tensorflow==2.9.3\nnumpy==2.0.0\nsix==1.15.0\nsix==1.16.0")
    found = surveyed()
    assert found.packages == ["numpy", "six==1.16.0"]
    assert "The pin numpy==2.0.0 is ignored" in found.warnings
    with pytest.raises(Conflict):
        surveyed(files=(Path("requirements.txt"),))


def test_python_2_gets_the_nearest_python_3_and_a_warning(write):
    write("environment.yml", "dependencies: [python=2.7, tensorflow=0.12, pip: [enum34, six]]")
    write("train.py", "import tensorflow\nprint 'hello'")
    found = surveyed()
    assert (found.python, found.frameworks["tensorflow"][:3], found.packages) == ("3.6", "1.0", ["six"])
    assert "written for Python 2 (see train.py:2)" in found.warnings


def test_the_gpu_rules_and_what_that_breaks_is_said(write):
    write("requirements.txt", "tensorflow==1.15.5")
    write("train.py", "import tensorflow as tf\ntf.contrib.slim")
    found = surveyed(card="RTX 3090")
    assert found.frameworks["tensorflow"].startswith("2.")
    assert "train.py:2 uses tensorflow.contrib.slim" in found.warnings


def test_programs_and_compilers(write):
    write("requirements.txt", "torch==2.6.0\nflash-attn")
    write("Dockerfile", "RUN apt-get update && apt-get install -y \\\n  # tools\n  vim libgl1-mesa-glx python3-dev")
    write("train.py", "import subprocess\nsubprocess.run(['ffmpeg', '-i', 'a'])")
    options = surveyed(gpu=True).options
    assert (options.apt, options.devel) == (("libgl1", "ffmpeg"), False)  # flash-attn needs nvcc only to be built
    write("ops.py", "from torch.utils import cpp_extension\ncpp_extension.load(name='bias_act', sources=[])")
    assert surveyed(gpu=True).options.devel


@pytest.mark.parametrize(
    ("line", "apt"),
    [
        ("subprocess.check_output(['git', 'rev-parse', 'HEAD'])", ("git",)),
        ("subprocess.run(f'git -C {directory} describe', shell=True)", ("git",)),
        ("print({'git': 1}, 'git is not needed')", ()),
    ],
)
def test_code_that_calls_git_gets_it(write, line, apt):
    write("train.py", "import torch")
    write("tools/record.py", f"import subprocess\n{line}")
    assert surveyed().options.apt == apt


def test_with_no_framework_it_says_what_was_looked_at(write):
    write("requirements.txt", "numpy")
    write("README.md", "Hello")
    write("train.py", "import caffe")
    with pytest.raises(BadInput, match=r"requirements.txt, README.md, the imports of 1 .* imports caffe"):
        surveyed()


def test_init_writes_keys_with_their_evidence_and_untrusted_text_stays_a_comment(write, envbuild):
    write("a\ngpu: true\x1b[0m.py", "import tensorflow as tf, tqdm, lure\ntf.Session()")
    done = envbuild("init", "--offline", "--json", "--cpu")
    assert {"key": "also", "value": "tqdm", "evidence": "a gpu: true[0m.py:1 imports tqdm"} in done.json["conclusions"]
    text = Path("envbuild.yaml").read_text()
    assert "  - tf==1.15  # " in text
    assert "lure" in text.partition("# Unsure:")[2]
    options = read_project(Path("envbuild.yaml"), Path()).options
    assert (options.specs, options.also, options.cpu) == (("tf==1.15",), ("tqdm",), True)
    assert envbuild("resolve", "--json").json["name"] == done.json["name"]


def test_a_file_that_leaves_old_codes_framework_open_is_warned_of(write, envbuild):
    write("requirements.txt", "tensorflow>=2.0")
    write("train.py", CODE.replace("torch", "tensorflow"))
    assert envbuild("resolve", "-f", "requirements.txt", "--json").json["warnings"] == []
    commit("2020-03-01")
    (warning,) = envbuild("resolve", "-f", "requirements.txt", "--json").json["warnings"]
    assert "2020-03-01" in warning


def test_make_detects_a_directory_and_leaves_it_as_it_was(write, envbuild, tmp_path):
    write("train.py", "import tensorflow as tf\ntf.Session()")
    before = set(Path().rglob("*"))
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path.as_posix()}/none.sock", "PATH": ""}
    done = envbuild("make", "--json", env=no_engine)
    assert (done.json["error"]["code"], set(Path().rglob("*"))) == ("no-engine", before)
    assert "frameworks: tf==1.15" in done.stderr

    write("train.py", "import tensorflow as tf")
    assert "frameworks: tf==2" in envbuild("make", env=no_engine).stderr
    write("requirements.txt", "tensorflow==2.9.3")
    assert "tf2.9.3" in envbuild("make", env=no_engine).stderr

    refused = envbuild("make", "--prefix", "env", "--json")
    assert json.loads(refused.stdout)["error"]["alternatives"] == ["envbuild init"]


def test_a_part_of_a_framework_may_need_a_package(write):
    write("train.py", "import torch.nn, torchvision\nfrom torch.utils.tensorboard import SummaryWriter")
    found = surveyed()
    assert (found.packages, found.questions) == (["tensorboard"], "")


@pytest.mark.parametrize(
    ("code", "listed", "frameworks", "packages"),
    [
        ("import mxnet", None, {"mxnet"}, []),
        ("import paddle, tqdm", "paddlepaddle-gpu==2.4.2\ntqdm", {"paddle"}, ["tqdm"]),
        ("import chainer, cupy", "chainer==7.2.0\ncupy-cuda101", {"chainer", "cupy"}, []),
        ("import onnxruntime, torch", "onnxruntime==1.16.3", {"torch"}, ["onnxruntime==1.16.3"]),
        ("import onnxruntime", "onnxruntime==1.16.3", {"onnxruntime"}, []),
        ("import torch, cupy", None, {"torch", "cupy"}, []),
        ("import torch, cupy", "torch==2.4.1\ncupy-cuda12x", {"torch"}, ["cupy-cuda12x"]),
        ("import torch, onnxruntime", "torch==2.4.1", {"torch"}, ["onnxruntime"]),
        ("import torch\ntry:\n    import onnxruntime, cupy\nexcept ImportError:\n    pass", None, {"torch"}, []),
    ],
)
def test_a_secondary_framework_is_planned_where_the_job_runs_on_it(write, code, listed, frameworks, packages):
    write("train.py", code)
    if listed:
        write("requirements.txt", listed)
    found = surveyed()
    assert (set(found.frameworks), found.packages) == (frameworks, packages)
