"""Which packages a lock records as required, and which as optional."""

from dataclasses import replace
from datetime import date

import pytest
from locks import EXTRAS

from envbuild.errors import BadInput
from envbuild.locking.locker import record_request
from envbuild.model import lockfile
from envbuild.model.lock_spec import Installers, LockSpec, UserPackages

HELPER = "git+https://git.example/helper@v1#subdirectory=python"
RECIPE = LockSpec(
    EXTRAS.environment,
    (),
    date(2023, 1, 1),
    Installers("1", "1", ()),
    user_packages=UserPackages((HELPER, "tqdm>=1", "termcolor")),
)


@pytest.mark.parametrize(
    ("asked", "named", "listed"),
    [
        ((), (), ("helper", "termcolor", "tqdm")),
        (("TQDM[notebook] >=1", "termcolor"), ("termcolor", "tqdm"), ("helper",)),
        ((HELPER,), ("helper",), ("termcolor", "tqdm")),
        ((f"Helper @ {HELPER}",), ("helper",), ("termcolor", "tqdm")),
        (("git+https://git.example/helper-two", "pywin32; os_name == 'nt'", "uv"), (), ("helper", "termcolor", "tqdm")),
    ],
)
def test_the_lock_records_required_and_optional_packages(asked, named, listed):
    written = lockfile.dumps(record_request(EXTRAS, replace(RECIPE, required=asked)))
    lock = lockfile.loads(written.encode(), "the lock")
    assert (lock.required, lock.optional) == (named, listed)


def test_requiring_a_package_does_not_change_the_spec_digest():
    assert lockfile.spec_digest(replace(RECIPE, required=("tqdm",))) == lockfile.spec_digest(RECIPE)


def test_a_name_that_is_not_one_is_refused():
    with pytest.raises(BadInput, match="not a valid package name"):
        lockfile.loads(lockfile.dumps(replace(EXTRAS, required=("a b",))).encode(), "the lock")
