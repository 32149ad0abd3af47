"""pytest fixtures for writing your own testinfra tests of an environment. See docs/guides/verifying.md.

pytest loads this plugin wherever envbuild is installed, so the checks are not imported until a fixture is used.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pytest

from envbuild.errors import EnvbuildError

if TYPE_CHECKING:
    from testinfra.host import Host

    from envbuild.checks.target import Target
    from envbuild.checks.target_spec import TargetSpec
    from envbuild.model.report import Report


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("envbuild")
    group.addoption("--envbuild-image", metavar="IMAGE", help="the local image that the envbuild_* fixtures test")
    group.addoption(
        "--envbuild-interpreter", metavar="PATH", help="the Python to test: local, in the image or on the host"
    )
    group.addoption("--envbuild-ssh", metavar="HOST", help="a machine to test over ssh")


@pytest.fixture(scope="session")
def envbuild_target(pytestconfig: pytest.Config) -> Iterator["Target"]:
    """Open the environment under test. Its `python` attribute is the path or name of the interpreter."""
    with _as_test_failure(), _target_spec(pytestconfig).open() as target:
        yield target


@pytest.fixture(scope="session")
def envbuild_host(envbuild_target: "Target") -> "Host":
    """Return a testinfra host. Its commands take a timeout: `envbuild_host.run("python -V", deadline=10)`."""
    return envbuild_target.host


@pytest.fixture(scope="session")
def envbuild_report(pytestconfig: pytest.Config) -> "Report":
    """Run envbuild's own checks and return the report, which has the attributes `level`, `checks` and `card`."""
    from envbuild.matrix import load

    with _as_test_failure():
        return _target_spec(pytestconfig).verify(matrix=load(), directory=pytestconfig.invocation_params.dir)


def _target_spec(config: pytest.Config) -> "TargetSpec":
    from envbuild.checks.target_spec import TargetSpec

    image, interpreter, ssh = (config.getoption(f"envbuild_{name}") for name in ("image", "interpreter", "ssh"))
    if not (image or interpreter or ssh):
        pytest.fail(
            "No target to test. Pass --envbuild-image, --envbuild-interpreter or --envbuild-ssh.", pytrace=False
        )
    return TargetSpec(image, interpreter, ssh)


@contextmanager
def _as_test_failure() -> Iterator[None]:
    try:
        yield
    except EnvbuildError as error:
        raise pytest.fail.Exception(error.message, pytrace=False) from None
