"""Files that are easy to read wrongly."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from envbuild.errors import BadInput, Conflict
from envbuild.project.readers.ranges import any_of

VERSIONS = [f"{major}.{minor}.{patch}" for major in (1, 2) for minor in range(5) for patch in (0, 1)]
RANGE = st.builds(
    str.format,
    st.sampled_from(["=={}.{}.*", "=={}.{}.1", ">={}.{}", "<{}.{}", "~={}.{}"]),
    st.integers(1, 2),
    st.integers(0, 4),
)


@given(st.lists(RANGE, min_size=1, max_size=3))
def test_a_union_admits_nothing_more_and_says_if_it_admits_less(ranges):
    union = any_of(ranges)
    wanted = {version for text in ranges for version in SpecifierSet(text).filter(VERSIONS)}
    admitted = set(SpecifierSet(union.versions).filter(VERSIONS))
    assert admitted == wanted if union.is_whole else admitted <= wanted


def test_ranges_joined_by_or(plan):
    outcome = plan("dependencies: [python=3.7|3.8, tensorflow=2.3|2.5]", "environment.yml")
    assert (outcome.stack[0], outcome.python) == ("tensorflow 2.5.3", "3.8")
    poetry = '[tool.poetry.dependencies]\ntensorflow="2.6.5"\nnumpy="~1.19 || ~1.20"'
    assert plan(poetry, "pyproject.toml").packages == ["numpy<1.21,>=1.19"]


@pytest.mark.parametrize("comment", [b"from C:\\wheels\\", "前処理表".encode("cp932")])
def test_a_comment_continues_nothing(plan, comment):
    assert plan(b"tensorflow==2.6.5\npandas  # " + comment + b"\ntqdm").packages == ["pandas", "tqdm"]


@pytest.mark.parametrize("lines", ["pandas\n    tqdm", "pandas=1.3\n    tqdm", "pandas tqdm"])
def test_a_missing_dash_is_named(plan, lines):
    with pytest.raises(BadInput, match=r"environment.yml:3: .*`- `"):
        plan(f"dependencies:\n  - tensorflow=2.6\n  - {lines}", "environment.yml")


@pytest.mark.parametrize("floor", ["2.0.0-beta1", "2.0.0-alpha0", "2.0.0.RC1", "2.0.0b1.dev2"])
def test_a_prerelease_as_a_floor(plan, floor):
    assert plan(f"tensorflow>={floor},<2.1").stack[0] == "tensorflow 2.0.4"


def test_the_table_that_conda_list_prints(plan):
    outcome = plan(
        """
        # packages in environment at /opt/env:
        #
        # Name                    Version                   Build  Channel
        _libgcc_mutex             0.1                        main
        numpy                     1.19.5                   pypi_0    pypi
        python                    3.8.13               h12debd9_0
        tensorflow                2.6.5                    pypi_0    pypi
        """
    )
    assert (outcome.stack[0], outcome.python, outcome.packages) == ("tensorflow 2.6.5", "3.8", ["numpy==1.19.5"])


def test_five_frameworks_are_rejected_with_alternatives(plan):
    with pytest.raises(Conflict, match="Theano") as caught:
        plan("tensorflow\ntorch\njax\nkeras\ntheano")
    assert caught.value.alternatives


def test_wheels_that_are_named_for_a_cuda_choose_it(plan):
    text = "[project]\ndependencies = ['torch>=2.2']\noptional-dependencies = {cuda = ['kernels-cu12']}"
    assert plan(text, "pyproject.toml", gpu=True).stack[1].startswith("12.")


@pytest.mark.parametrize(
    ("name", "text"), [("environment.yml", "dependencies: [pytorch]"), ("pyproject.toml", "[project]")]
)
def test_a_pasted_markdown_fence_is_named_as_the_cause(plan, name, text):
    with pytest.raises(BadInput, match="copied from Markdown"):
        plan(f"```\n{text}\n```", name)
