"""Import a package of the project from its checkout, so that an edit counts at once. Written by envbuild.

What was compiled or generated stays in the image. With no checkout mounted, the installed copy is used.
"""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location

SITE = os.path.dirname(__file__)
LOADS_BY_PATH = (b"load_library", b"load_op_library", b"CDLL", b"LoadLibrary", b"PathFinder", b"FileFinder", b"dlopen")


class CheckoutFinder:
    """Finds the modules of one package. `built` are its files that the source does not have."""

    def __init__(self, name, source, installed, built):
        self._name, self._built = name, built
        self._source = os.path.normpath(os.path.join(os.environ.get("ENVBUILD_CHECKOUT", "/work"), source))
        self._installed = os.path.join(SITE, installed)

    def find_spec(self, name, path=None, target=None):
        if not f"{name}.".startswith(f"{self._name}.") or not os.path.exists(self._source):
            return None
        below = name[len(self._name) + 1 :].replace(".", "/")
        spec = self._built_module(name, below) or self._in_checkout(name, below)
        if not spec and any(file.startswith(f"{below}/") for file in self._built):
            spec = PathFinder.find_spec(name, [os.path.dirname(os.path.join(self._installed, below))])
        return spec

    def _built_module(self, name, below):
        files = [below + suffix for suffix in (*EXTENSION_SUFFIXES, ".py")] + [os.path.join(below, "__init__.py")]
        found = [os.path.join(self._installed, file) for file in files if file in self._built]
        return spec_from_file_location(name, found[0]) if found else None

    def _in_checkout(self, name, below):
        location = os.path.normpath(os.path.join(self._source, below))
        file = next(filter(os.path.isfile, [f"{location}/__init__.py", f"{location}.py" if below else location]), None)
        if file:
            spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, file))
            if self._built and opens_built_file(file, self._built):
                spec.origin = os.path.join(self._installed, os.path.relpath(file, self._source))
            return spec
        if os.path.isdir(location):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations.append(location)
            return spec
        return None


def opens_built_file(module, built):
    """Return whether a module looks beside its `__file__` for a built file, which only the image has."""
    with open(module, "rb") as content:
        text = content.read()
    names = [os.fsencode(os.path.basename(file)) for file in built if not file.endswith(".py")]
    return b"__file__" in text and any(word in text for word in (*LOADS_BY_PATH, *names))


def install(packages):
    sys.meta_path[:0] = [CheckoutFinder(name, **about) for name, about in packages.items()]
