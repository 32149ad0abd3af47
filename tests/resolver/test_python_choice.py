"""The order in which versions of Python are preferred, before and during locking."""

import pytest
from planning import matrix, typed

from envbuild.resolver.fallbacks import on_other_pythons
from envbuild.resolver.planner import plan_request
from envbuild.resolver.python_choice import rank_pythons

PYTHONS = ["3.8", "3.9", "3.10", "3.11"]


@pytest.mark.parametrize(
    ("criteria", "expected"),
    [
        ({}, "3.11 3.10 3.9 3.8"),
        ({"without_compiler": {"3.11"}}, "3.10 3.9 3.8 3.11"),
        ({"without_compiler": {"3.11"}, "pins_without_wheels": {"3.9": 2, "3.10": 1}}, "3.8 3.11 3.10 3.9"),
        ({"kept": "3.9", "pins_without_wheels": {"3.9": 2}}, "3.9 3.11 3.10 3.8"),
    ],
)
def test_each_criterion_outranks_the_later_ones(criteria, expected):
    assert rank_pythons(PYTHONS, **criteria) == expected.split()


def test_fallbacks_keep_the_frameworks_and_try_older_pythons_first(tmp_path):
    (file := tmp_path / "requirements.txt").write_text("tensorflow==2.9.1\ntqdm\n")
    plan = plan_request(typed(f"--file {file}"), matrix())
    fallbacks = [other.environment for other in on_other_pythons(plan, matrix())]
    assert [plan.environment.python, *(other.python for other in fallbacks)] == ["3.9", "3.8", "3.7", "3.10"]
    assert all(other.has_stack_of(plan.environment) for other in fallbacks)


def test_a_requested_python_has_no_fallbacks():
    plan = plan_request(typed("tf==2.9 --python 3.9 --with tqdm"), matrix())
    assert not list(on_other_pythons(plan, matrix()))
