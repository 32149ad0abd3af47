"""Stage results made directly from a plan, a lock or options, for tests of the later stages."""

from envbuild.model.options import Options
from envbuild.pipeline.load import load_project
from envbuild.pipeline.project import Project
from envbuild.pipeline.resolution import Locked, Planned
from envbuild.pipeline.resolve import resolve
from envbuild.services import Services


def project_of(options, services):
    return Project(options=options, root=options.project_directory, services=services or Services())


def planned(plan, services=None):
    return Planned(project=project_of(plan.request.options, services), plan=plan)


def locked(lock, services=None):
    return Locked(project=project_of(Options(), services), lock=lock)


def resolved(options, services, **loading):
    return resolve(load_project(options, services, **loading), use_local_gpus=False)
