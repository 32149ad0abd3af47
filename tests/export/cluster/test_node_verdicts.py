"""What a node's GPU earns, with a double in place of the card."""

import pytest
from jobs import PLACE
from target_double import A10, B200, MATRIX, Double, checks, image_lock

from envbuild.export.cluster.job import ClusterJob, JobImage
from envbuild.export.cluster.proof import verify_node
from envbuild.model import lockfile
from envbuild.util.reporter import SILENT


def verify(*cards, gpus=1, require_gpu=False, driver=None, **double):
    inventory = {"lock": lockfile.dumps(image_lock())} | ({"driver": driver} if driver else {})
    target, job = Double(cards, inventory=inventory, **double), ClusterJob("job", JobImage("registry", PLACE), gpus, ())
    options = {"with_lock": True, "matrix": MATRIX, "card": None, "reporter": SILENT}
    return verify_node(target, job, require_gpu=require_gpu, **options)[0]


def test_the_nodes_driver_is_no_stray_copy_and_its_card_trains():
    report = verify(A10)
    assert (report.level, report.card, report.warnings) == ("gpu", A10.name, ())
    assert verify(A10, gpu_error="CUDA error").level == "failed"


@pytest.mark.parametrize(("cards", "cause"), [((), "has no libcuda.so.1"), ((B200,), "cannot use the NVIDIA B200")])
def test_a_gpu_that_was_given_and_not_used_is_no_pass(cards, cause):
    report = verify(*cards)
    assert (report.level, checks(report)["gpu"].status) == ("gpu-ready", "skipped")
    assert cause in report.warnings[0]
    assert verify(*cards, require_gpu=True).level == "failed"


@pytest.mark.parametrize(("gpus", "status"), [(1, 34), (0, 100)])
def test_a_stub_fails_and_so_does_a_driver_in_a_job_with_no_gpu(gpus, status):
    report = verify(gpus=gpus, driver={"path": "/usr/lib/libcuda.so.1", "status": status, "error": "cuInit failed"})
    assert [check.name for check in report.failures] == ["driver-stub"]


def test_a_card_that_the_job_did_not_ask_for_is_left_alone():
    driver = {"path": "/.singularity.d/libs/libcuda.so.1", "gpus": [vars(A10)]}
    report = verify(A10, gpus=0, driver=driver, devices=(devices := []))
    assert (report.level, devices) == ("gpu-ready", ["-1"])
