"""Comparing the version that a framework reports on import with the lock."""

import base64
import hashlib
from dataclasses import replace

import pytest
from installed import Site
from target_double import Double, checks, image_lock, verify_double

from envbuild.checks.inventory import take_inventory
from envbuild.checks.target import open_interpreter
from envbuild.checks.versions import imported_version_problem
from envbuild.model.lock import LockedFile
from envbuild.model.machine import Machine


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


def problem(site, locked, imported, *, overwritten):
    source = b"__version__ = 'as released'"
    digest = base64.urlsafe_b64encode(hashlib.sha256(source).digest()).decode().rstrip("=")
    (site.path / "torch-1.0.dist-info/RECORD").write_text(f"torch/__init__.py,sha256={digest},1\n")
    (site.path / "torch/__init__.py").write_bytes(b"__version__ = 'another'" if overwritten else source)
    lock = replace(site.lock(()), layers={"framework": (LockedFile("torch", locked, "pypi", "x.whl", 1, "0" * 64),)})
    target = open_interpreter(str(site.directory))
    return imported_version_problem(target, replace(take_inventory(target), lock=lock), "torch", imported)


@pytest.mark.parametrize(
    ("locked", "imported"),
    [("2.0.1", "2.0.1+cu117"), ("2.0.1+cpu", "2.0.1"), ("1.2", "1.2.0"), ("1.0+cu92", "1.0+cu92")],
)
def test_a_local_version_on_one_side_is_the_same_release(site, locked, imported):
    assert problem(site, locked, imported, overwritten=True) is None


@pytest.mark.parametrize(
    ("locked", "imported"),
    [("1.22.1", "1.20.0"), ("2.0.1", "2.0.0"), ("2.0.1+cu118", "2.0.1+cpu"), ("0.4.1.post2", "0.4.1"), ("1.0", "dev")],
)
def test_another_version_counts_only_if_the_files_are_not_the_locked_ones(site, locked, imported):
    assert f"gives version {imported}, but the lock has {locked}" in problem(site, locked, imported, overwritten=True)
    assert problem(site, locked, imported, overwritten=False) is None


def test_a_wrong_imported_version_fails_the_image():
    class Overwritten(Double):
        def _provenance(self, arguments):
            return {"is_intact": False}

        def _train(self, gpu, device):
            outcome = super()._train(gpu, device)
            outcome.facts["torch"]["version"] = "1.13.0"
            return outcome

    report, _ = verify_double(Overwritten(), Machine(), image_lock())
    assert (report.level, checks(report)["torch.import"].status) == ("failed", "failed")
