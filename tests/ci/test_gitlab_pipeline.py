"""The scripts of the GitLab pipeline, run in a shell and held against GitLab's rules for child pipelines."""

import subprocess
import sys

import pytest
import yaml

from envbuild.image.render.pipelines import gitlab_child, pipeline_files
from envbuild.model.job import PipelineJob


@pytest.fixture
def jobs():
    return yaml.safe_load(pipeline_files("gitlab", "images.yaml", ".")[".gitlab/images.yml"])


@pytest.mark.skipif(sys.platform == "win32", reason="runs sh")
@pytest.mark.parametrize("lock_status", [0, 4])
def test_an_image_that_cannot_be_locked_fails_only_a_job_that_nothing_needs(jobs, tmp_path, lock_status):
    """A child pipeline's `needs` takes only a job that succeeded, even if that job is allowed to fail."""
    envbuild = f'envbuild() {{ [ "$2" != lock ] || return {lock_status}; }}'
    statuses = {
        name: subprocess.call(["sh", "-ec", "\n".join([envbuild, *job["script"]])], cwd=tmp_path)
        for name, job in jobs.items()
        if "script" in job
    }
    child = yaml.safe_load(gitlab_child([PipelineJob(name="1", images=("one",), gpu_images=())]))
    locking = child[".build"]["needs"][0]["job"]
    needed = {locking, *(need for job in jobs.values() for need in job.get("needs", ()))}
    assert "images" in jobs[locking]["artifacts"]["paths"]
    assert {statuses[name] for name in needed} == {0}
    assert max(statuses.values()) == lock_status


def test_the_child_pipelines_artifact_holds_nothing_else(jobs):
    """GitLab refuses an archive of over 5 MB, which the locks of a long list exceed."""
    [included] = jobs["publish-images"]["trigger"]["include"]
    assert jobs[included["job"]]["artifacts"]["paths"] == [included["artifact"]]
    assert included["job"] in jobs["publish-images"]["needs"]
