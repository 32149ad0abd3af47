"""Import a package of the project from its checkout, so that an edit counts at once. Written by envbuild.

What was compiled or generated stays in the image. A package with such files is imported from a folder of links to both.
With no checkout mounted, the installed copy is used.
"""

import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

SITE = os.path.dirname(__file__)


class CheckoutFinder:
    def __init__(self, packages):
        self._packages = packages

    def find_spec(self, name, path=None, target=None):
        package = self._packages.get(name)
        if not package:
            return None
        source = os.path.normpath(os.path.join(os.environ.get("ENVBUILD_CHECKOUT", "/work"), package["source"]))
        if not os.path.exists(source):
            return None
        if os.path.isfile(source):
            return spec_from_file_location(name, source)
        if package["built"]:
            links = os.path.join(folder_for([SITE, source, package]), package["installed"])
            join(source, os.path.join(SITE, package["installed"]), package["built"], links)
            source = links
        if os.path.exists(os.path.join(source, "__init__.py")):
            return spec_from_file_location(name, os.path.join(source, "__init__.py"))
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations.append(source)
        return spec


def folder_for(key):
    """Return a folder of this user's own, which no other checkout or build has."""
    import hashlib  # these are slow to load, and this module is loaded at every start
    import tempfile

    own = os.path.join(tempfile.gettempdir(), f"envbuild-{os.getuid()}")
    os.makedirs(own, mode=0o700, exist_ok=True)
    if os.lstat(own).st_uid != os.getuid():
        raise ImportError(f"{own} belongs to another user. Set TMPDIR to a folder of your own.")
    return os.path.join(own, hashlib.sha256(ascii(key).encode()).hexdigest()[:16])


def join(source, installed, built, links):
    """Fill `links` with links to all of `source`, and to the `built` files of `installed`, which win."""
    os.makedirs(links, exist_ok=True)
    targets = {name: os.path.join(source, name) for name in os.listdir(source)} if os.path.isdir(source) else {}
    targets.pop("__pycache__", None)
    deeper = {}
    for name, _, rest in (file.partition("/") for file in built):
        if rest:
            deeper.setdefault(name, []).append(rest)
        else:
            targets[name] = os.path.join(installed, name)
    for name, files in deeper.items():
        join(os.path.join(source, name), os.path.join(installed, name), files, os.path.join(links, name))
    for name in targets.keys() - deeper.keys():
        with suppress(FileExistsError):  # from an earlier process
            os.symlink(targets[name], os.path.join(links, name))


def install(packages):
    sys.meta_path.insert(0, CheckoutFinder(packages))
