"""Trying more imports in an image that has passed the other checks."""

from collections.abc import Sequence

import docker

from envbuild.checks.inventory import take_inventory
from envbuild.checks.packages import Verdicts
from envbuild.checks.packages.code import check_code
from envbuild.checks.stack import examine
from envbuild.checks.target import open_image
from envbuild.frameworks import profile, release_of
from envbuild.matrix import Matrix
from envbuild.model.expectations import CodeImport
from envbuild.util.reporter import Reporter


def verify_imports(
    engine: docker.APIClient, image: str, imports: Sequence[CodeImport], matrix: Matrix, reporter: Reporter
) -> Verdicts:
    with open_image(engine, image) as target:
        inventory = take_inventory(target, with_lock=True)
        linking = (one for one in inventory.frameworks if profile(one.name).links_driver(release_of(one.version)))
        framework = next(linking, None) if inventory.planned else None
        stub = examine(target, inventory, framework, matrix).stub if framework else None
        return check_code(target, inventory, imports, stub=stub, reporter=reporter)
