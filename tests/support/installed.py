"""A Python environment that holds nothing but a make-believe torch, and the distributions that a test writes."""

import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

from envbuild.checks.inventory import take_inventory
from envbuild.checks.packages import check_packages
from envbuild.checks.target import open_interpreter
from envbuild.model.environment import Environment, Framework
from envbuild.model.expectations import Expectations
from envbuild.model.lock import Lock, LockedFile
from envbuild.util.reporter import SILENT

EXTENSION = sysconfig.get_config_var("EXT_SUFFIX")


def bare_python(directory):
    """A target with no packages, which is quick to verify."""
    venv.create(directory, symlinks=True)
    return open_interpreter(str(directory))


class Site:
    def __init__(self, directory):
        venv.create(directory, symlinks=True)
        self.directory = directory
        self.path = Path(sysconfig.get_path("purelib", "venv", {"base": directory}))
        self.names = []
        self.add("torch", f"open({str(directory / 'torch-imports')!r}, 'a').write('.')")

    def add(self, name, source="", *, requires=(), files=None, version="1.0"):
        """Install a package whose __init__.py is `source`, or with None no package. What is in its directory counts."""
        module = name.replace("-", "_")
        texts = dict(files or {})
        if source is not None:
            texts[f"{module}/__init__.py"] = source
        for path, text in texts.items():
            (self.path / path).parent.mkdir(parents=True, exist_ok=True)
            (self.path / path).write_text(text)
        held = {*texts, *(str(file.relative_to(self.path)) for file in (self.path / module).rglob("*.so*"))}
        (about := self.path / f"{module}-{version}.dist-info").mkdir(exist_ok=True)
        (about / "RECORD").write_text("".join(f"{path},,\n" for path in sorted(held)))
        (about / "METADATA").write_text("".join(f"Requires-Dist: {line}\n" for line in requires))
        self.names.append(name)

    def lock(self, named, gpu=None):
        """Return a lock of these packages, in which the `named` ones are required."""
        files = [LockedFile(name, "1.0", "pypi", f"{name}.whl", 1, "0" * 64) for name in dict.fromkeys(self.names)]
        environment = Environment("x", (Framework("torch", "1.0"),), "3.12", gpu)
        return Lock(environment, "0" * 64, {}, {"framework": files[:1], "packages": files[1:]}, required=named or ())

    def check(self, lock, **expected):
        """The verdicts on its packages."""
        target = open_interpreter(str(self.directory))
        inventory = replace(take_inventory(target), lock=lock)
        return check_packages(target, inventory, Expectations(**expected), stub=None, reporter=SILENT).report
