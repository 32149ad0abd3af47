"""Reading scripts and notebooks."""

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning import matrix

from envbuild.detection import gather
from envbuild.detection.entry_points import entry_points
from envbuild.detection.evidence import read_tree
from envbuild.detection.file_scan import scan
from envbuild.detection.imports import imports_to_check
from envbuild.detection.tables import tables
from envbuild.detection.tree import walk
from envbuild.errors import BadInput
from envbuild.project.command import MountedDirectory, parse_command

WATCHED = frozenset({"numpy", "tensorflow", "scipy"})


def external_imports():
    return {one.top_level: one for one in reversed(gather(Path(), matrix()).code.external_imports)}


def test_imports_are_reported_by_when_they_run(write):
    source = scan(
        write(
            "a.py",
            '''
            """
            import in_text
            """
            import a, b.c as d  # import comment
            from e import (f,
                           g as h)
            try:
                import i
            except ImportError:
                import j
            def k():
                import l
                if m: pass
                if m:
                    import n
            if __name__ == "__main__":
                import o
            ''',
        ),
        WATCHED,
    )
    assert [(one.module, *one.names, one.line, one.timing) for one in source.imports] == [
        ("a", 4, "always"),
        ("b.c", 4, "always"),
        ("e", "f", 5, "always"),
        ("e", "g", 5, "always"),
        ("i", 8, "optional"),
        ("j", 10, "optional"),
        ("l", 12, "when-called"),
        ("n", 15, "optional"),
        ("o", 17, "always"),
    ]


def test_it_finds_the_modules_that_pythons_parser_does():
    for path in sorted(Path(__file__).parents[2].glob("builder/envbuild/[a-l]*/*.py")):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        expected = {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}
        expected |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        assert {one.module for one in scan(path, WATCHED).imports} == expected, path


def test_uses_follow_aliases_and_leave_out_what_is_guarded(write):
    text = """
        import tensorflow.compat.v1 as tf, numpy
        from scipy import misc
        tf.Session(); misc.imread("np.int")
        if hasattr(numpy, "float"):
            numpy.float
        else:
            numpy.object
        if verbose:
            numpy.str
    """
    used = {name for name in scan(write("a.py", text), WATCHED).uses if name.count(".") and name != "scipy.misc"}
    assert used == {"tensorflow.compat.v1", "tensorflow.compat.v1.Session", "scipy.misc.imread", "numpy.str"}


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfimport a\r\n", b"# \xe9\xff\nimport a\n", b"import a\ndef (:\n'''"])
def test_a_file_is_read_however_it_was_saved_or_broken(write, saved):
    assert [one.module for one in scan(write("a.py", saved), WATCHED).imports] == ["a"]


@given(
    st.lists(
        st.sampled_from(
            ["import ", "from ", "numpy", ".", " as ", "(", ")", ",", "\n", " ", "'", '"""', "\\", "*", "if "]
        )
    )
)
def test_any_text_can_be_scanned(tmp_path_factory, words):
    (path := tmp_path_factory.getbasetemp() / "any.py").write_text("".join(words))
    source = scan(path, WATCHED)
    assert all(1 <= one.line <= source.lines for one in source.imports)


def test_notebooks_count_and_broken_ones_do_not(write):
    cells = [
        {"cell_type": "markdown", "source": ["import prose"]},
        {"cell_type": "code", "source": ["!ls\n", "import jax"]},
    ]
    write("a.ipynb", json.dumps({"cells": cells}))
    write("b.ipynb", "{")
    assert external_imports().keys() == {"jax"}


def test_the_repositorys_own_modules_and_pythons_are_not_external(write):
    write("train.py", "import os, cPickle, datasets, helper, lib.deep, tqdm")
    write("datasets/__init__.py", "")
    write("tools/helper.py", "")
    write("lib/__init__.py", "")
    write("lib/deep.py", "import wandb")
    write("lib/wandb.py", "import wandb")
    assert external_imports().keys() == {"tqdm", "wandb"}


def test_environments_and_data_are_passed_over(write):
    write("train.py", "import torch")
    for name in ("env/pyvenv.cfg", "env/lib/a.py", ".tox/b.py", "conda/conda-meta/history", "conda/c.py"):
        write(name, "import jax")
    assert [str(path) for path in walk(Path()).sources] == ["train.py"]
    with pytest.raises(BadInput, match="not one project"):
        walk(Path(), max_sources=0)


@pytest.mark.parametrize(
    "command",
    [
        ("python", "examples/train.py"),
        ("torchrun", "--nproc-per-node=2", "/work/examples/train.py", "--epochs", "3"),
        ("python", "-m", "examples.train"),
        ("sh", "-c", "nvidia-smi; python -u './examples/train.py'&& echo done"),
    ],
)
def test_what_the_images_command_always_imports_is_essential(write, command):
    write("examples/train.py", "import pandas, helper\ndef plot(): import seaborn")
    write("helper.py", "import einops")
    write("other.py", "import onnx")
    mount = MountedDirectory(Path())
    started = [*entry_points(parse_command(command, mount), mount, Path())]
    found = imports_to_check(read_tree(walk(Path()), matrix(), started).code)
    assert {one.module: one.is_essential for one in found.command} == {"pandas": True, "einops": True}
    assert {one.module: one.is_essential for one in found.project} == {"einops": False, "onnx": False}


def test_only_the_package_and_the_readmes_scripts_are_essential(write):
    write("README.md", "```\ncd scripts && python train.py --fast\n```")
    write("scripts/train.py", "from model import net\ntry:\n import apex\nexcept: pass")
    write("model/__init__.py", "from .layers import x")
    write("model/layers.py", "from einops import rearrange")
    write("model/export.py", "import onnx")
    write("tests/test_net.py", "import pytest")
    found = imports_to_check(gather(Path(), matrix()).code).project
    assert {(one.module, one.name): one.is_essential for one in found} == {
        ("einops", "rearrange"): True,
        ("apex", ""): False,
        ("onnx", ""): False,
    }


@pytest.mark.parametrize(
    "line",
    [
        "To train the first time, run python examples/train.py.",
        "$ CUDA_VISIBLE_DEVICES=0 python -u examples/train.py --data <path to data> [--fast]",
        "Use `accelerate launch --multi_gpu examples/train.py`, or see `python --help`",
        "git clone https://example.org/a && cd a && python -m examples.train",
        "Run it with `bash scripts/go.sh`.",
        "./scripts/go.sh",
    ],
)
def test_the_commands_of_a_readme(write, line):
    write("README.md", line)
    write("scripts/go.sh", "#!/bin/bash\ncd examples\ntorchrun train.py")
    write("examples/train.py", "import pandas")
    write("examples/other.py", "import seaborn")
    assert [one.module for one in gather(Path(), matrix()).code.external_imports if one.is_essential] == ["pandas"]


def test_every_row_of_the_apis_has_a_source_and_a_range():
    from packaging.specifiers import SpecifierSet

    for api in tables().apis:
        assert api.source in tables().sources
        assert [clause.operator for clause in SpecifierSet(api.versions)] in (["<"], [">="])


@pytest.mark.parametrize(
    ("code", "is_relied_on"),
    [
        ("try: tf.contrib\nexcept AttributeError: pass", False),
        ("if tf.__version__ < '2':\n    tf.contrib", False),
        ("if tf_version == 1:\n    tf.contrib", False),
        ("if args.model_version == 2:\n    tf.contrib", True),
    ],
)
def test_only_a_try_or_a_test_of_a_packages_version_guards_a_use(write, code, is_relied_on):
    source = scan(write("a.py", f"import os; import tensorflow as tf\n{code}"), WATCHED)
    assert ("tensorflow" in source.uses, "tensorflow.contrib" in source.uses) == (True, is_relied_on)


def test_a_notebook_of_format_3_is_read(write):
    write("a.ipynb", json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": ["import theano"]}]}]}))
    assert "theano" in external_imports()
