"""What it takes to build a Python package from source, as far as its files show without being run."""

import ast
import re
import tomllib
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from envbuild.model.lock_spec import BuildNeeds, Language

BUILD_FILES = ("pyproject.toml", "setup.py")
COMPILED = {".c", ".cc", ".cpp", ".cu", ".cxx", ".pyx"}
LENIENT_TOOLS = ("setuptools<66", "wheel<0.39")
"""The last that take a requirement which is not standard, such as `opencv-python>=3.` in gym 0.21."""

_WITH_2TO3 = ("setuptools<58", "wheel<0.39")
_ASIDE = {"test", "tests", "doc", "docs", "example", "examples", "samples", "benchmark", "benchmarks"}
_CUDA = re.compile(r".*\.cu(\.cc|\.cpp)?")


def build_needs(names: Collection[PurePosixPath], texts: Mapping[str, str]) -> BuildNeeds:
    """Judge a source by the names of its files and the text of its `BUILD_FILES`.

    Raises ValueError or TypeError if its pyproject.toml is malformed.
    """
    settings = tomllib.loads(texts.get("pyproject.toml", ""))
    # Projects from before pyproject.toml expected Cython to be installed, and are written for the Cython of then.
    usual = ["cython<3"] if any(name.suffix == ".pyx" for name in names) else []
    declared = [str(Requirement(text)) for text in settings.get("build-system", {}).get("requires", usual)]
    nodes = _nodes(texts.get("setup.py", ""))
    imports = _imports(nodes)
    return BuildNeeds(
        language=_language(names, imports),
        requires=tuple(dict.fromkeys([*declared, *_setup_requires(nodes)])),
        imports=imports,
        runs_git=any(isinstance(node, ast.Constant) and str(node.value).partition(" ")[0] == "git" for node in nodes),
        old_tools=_WITH_2TO3 if any(map(_turns_on_2to3, nodes)) else (),
    )


def _turns_on_2to3(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword):
        return node.arg == "use_2to3" and ast.unparse(node.value) != "False"
    return isinstance(node, ast.Constant) and node.value == "use_2to3"


def _language(names: Collection[PurePosixPath], imports: Collection[str]) -> Language:
    if any(_CUDA.fullmatch(name.name) and _ASIDE.isdisjoint(name.parts) for name in names):
        return "cuda"
    return "c" if "cython" in imports or any(name.suffix in COMPILED for name in names) else "python"


def _nodes(script: str) -> list[ast.AST]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        return list(ast.walk(ast.parse(script)))
    return []


def _setup_requires(nodes: Iterable[ast.AST]) -> list[str]:
    """Return the literal `setup_requires`, which setuptools would fetch in the middle of the build."""
    lists = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "setup_requires"]
    elements = [one for listed in lists if isinstance(listed, ast.List | ast.Tuple) for one in listed.elts]
    found = []
    for text in (str(one.value) for one in elements if isinstance(one, ast.Constant)):
        with suppress(InvalidRequirement):
            found.append(str(Requirement(text)))
    return found


def _imports(nodes: Iterable[ast.AST]) -> tuple[str, ...]:
    modules = []
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return tuple(sorted({canonicalize_name(module.partition(".")[0]) for module in modules}))
