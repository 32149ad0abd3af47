"""setup.py and setup.cfg."""

from pathlib import Path

import pytest

from envbuild.errors import BadInput


@pytest.mark.parametrize(
    "text",
    [
        "open('ran', 'w')\nsetuptools.setup(install_requires=['torch==2.3.1', 'einops'])",
        "a = ['torch==2.3.1']\na += ['einops']\nif windows:\n a.append('six')\nsetup(install_requires=a)",
        "a = ['torch==2.3.1']\na = a + ['einops']\nk = dict(install_requires=a)\nsetup(**k)",
        "r = {'install': ('torch==2.3.1', 'einops'), 'test': ['six']}\nsetup(install_requires=r['install'])",
        "setup(install_requires='''\ntorch==2.3.1  # why\neinops'''.split('\\n'))",
        "_all = ['six', 'torch==2.3.1', 'einops']\ndeps = {n(x): x for x in _all}\n"
        "def pick(*names): pass\nsetup(install_requires=[deps['torch']] + pick('einops'))",
        "with open('needs.txt') as f:\n lines = f.read().splitlines()\nsetup(install_requires=lines)",
        "def read():\n return [l.strip() for l in open(here / 'needs.txt')]\nsetup(install_requires=read())",
    ],
)
def test_the_ways_in_which_setup_py_states_requirements(write, plan, text):
    write("needs.txt", "torch==2.3.1\neinops")
    outcome = plan(text, "setup.py")
    assert (outcome.stack[0], outcome.packages, Path("ran").exists()) == ("torch 2.3.1", ["einops"], False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "setup.py",
            "setup(python_requires='<3.10', install_requires=['torch==2.3.1'], extras_require={'Viz': ['six']})",
        ),
        (
            "setup.cfg",
            "[options]\npython_requires = <3.10\ninstall_requires =\n  torch==2.3.1\n"
            "[options.extras_require]\nViz = six",
        ),
    ],
)
def test_python_and_extras(plan, name, text):
    assert (plan(text, name).python, plan(text, name).packages) == ("3.9", [])
    assert plan(text, name, groups="[viz]").packages == ["six"]


def test_what_only_running_would_tell_is_reported(plan):
    assert (
        "envbuild does not run it" in plan("setup(install_requires=compute())", "setup.py", specs=("jax",)).left_out[1]
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("setup.py", "\n\nx = 1\nprint 'a'", "setup.py:2"),
        ("setup.cfg", "torch", "not a valid setup.cfg"),
        (
            "setup.py",
            "a0 = ['six']\n" + "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(40)) + "setup(install_requires=a40)",
            "too complex",
        ),
    ],
    ids=["python 2", "no section", "doubling"],
)
def test_bad_files_are_rejected(plan, name, text, message):
    with pytest.raises(BadInput, match=message):
        plan(text, name)
