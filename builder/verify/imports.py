"""Trying more imports in an image that has passed the other checks."""

from collections.abc import Sequence

import docker

from builder.events import Reporter
from builder.frameworks import profile, release_of
from builder.matrix import Matrix
from builder.model.expectations import CodeImport
from builder.verify.inventory import take_inventory
from builder.verify.packages import Verdicts
from builder.verify.packages.code import check_code
from builder.verify.stack import examine
from builder.verify.target import open_image


def verify_imports(
    engine: docker.APIClient, image: str, imports: Sequence[CodeImport], matrix: Matrix, reporter: Reporter
) -> Verdicts:
    with open_image(engine, image) as target:
        inventory = take_inventory(target, with_lock=True)
        linking = (one for one in inventory.frameworks if profile(one.name).links_driver(release_of(one.version)))
        framework = next(linking, None) if inventory.planned else None
        stub = examine(target, inventory, framework, matrix).stub if framework else None
        return check_code(target, inventory, imports, stub=stub, reporter=reporter)
