"""Works out which modules to import in order to test a package, from the list of its files."""

import re
from collections import Counter
from typing import List, Optional, Set

# Wheels ship modules with these names by mistake, and importing some of them runs a program.
_STRAY = re.compile(
    r"(.*[._])?(tests?|testing|docs?|examples?|samples?|demos?|benchmarks?|scripts?|tools|build|setup|conftest|__main__)"
    r"|tests?_.*|.+\.src\..+"
)
_MODULE_FILE = re.compile(r"(\w+)(\.py|\.(?:cpython-[\w-]+|abi3)\.so)|((?!lib)\w+)\.so")
_MAX_MODULES = 10


def top_level_modules(name: str, files: List[str]) -> List[str]:
    """Return the public top-level modules of the package `name`, with its main module first."""
    packages = {path.rpartition("/")[0] for path in files if path.endswith("/__init__.py")}
    sizes = Counter(filter(None, (_top_level(path, packages) for path in files)))
    own_directory = name.replace("-", "/")
    if own_directory in packages:  # also below a namespace that has an __init__.py, as with backports.lzma
        sizes[own_directory.replace("/", ".")] += 1

    wanted = _letters(name)
    modules = [module for module in sizes if _letters(module) == wanted or not _STRAY.fullmatch(module)]
    public = [module for module in modules if "._" not in "." + module] or modules
    public.sort(key=lambda module: (_letters(module) != wanted, _letters(module) not in wanted, -sizes[module], module))
    return public[:_MAX_MODULES]


def _top_level(path: str, packages: Set[str]) -> Optional[str]:
    """Return the outermost package or module that contains a file, including any namespace, as in google.protobuf."""
    *directories, filename = path.split("/")
    for depth, directory in enumerate(directories, 1):
        if not directory.isidentifier() or directory == "__pycache__":
            return None
        if "/".join(directories[:depth]) in packages:
            return ".".join(directories[:depth])
    match = _MODULE_FILE.fullmatch(filename)
    if not match:
        return None
    # A loose file in a directory may be a script or data, so only the directory is imported.
    return ".".join(directories) or match.group(1) or match.group(3)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
