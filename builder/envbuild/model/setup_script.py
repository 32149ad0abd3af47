"""Reads a setup.py without running it."""

import ast
import re
import warnings
from contextlib import suppress
from functools import cached_property

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name


class SetupScript:
    """A parsed setup.py. A script that is not valid Python 3 has an empty syntax tree, and `error` says why."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = ast.Module(body=[], type_ignores=[])
        self.error: Exception | None = None
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.error = error

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node of the syntax tree."""
        return list(ast.walk(self.tree))

    @property
    def imports(self) -> tuple[str, ...]:
        """The top-level modules that the script imports, normalised like package names."""
        modules = []
        for node in self.nodes:
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.append(node.module)
        return tuple(sorted({canonicalize_name(module.partition(".")[0]) for module in modules}))

    @property
    def setup_requires(self) -> list[str]:
        """The requirements listed in `setup_requires`, which setuptools would download in the middle of the build."""
        lists = [value for value in self._keyword_values("setup_requires") if isinstance(value, ast.List | ast.Tuple)]
        requirements = []
        for item in (item for listed in lists for item in listed.elts if isinstance(item, ast.Constant)):
            with suppress(InvalidRequirement):
                requirements.append(str(Requirement(str(item.value))))
        return requirements

    @property
    def runs_git(self) -> bool:
        """Whether the script contains a string that looks like a git command."""
        return any(str(value).partition(" ")[0] == "git" for value in self._constants())

    @property
    def uses_2to3(self) -> bool:
        """Whether the script sets `use_2to3`, which setuptools 58 removed."""
        values = self._keyword_values("use_2to3")
        return any(ast.unparse(value) != "False" for value in values) or "use_2to3" in self._constants()

    @property
    def has_extensions(self) -> bool:
        """Whether the script compiles extension modules. This searches the text, so it also works for Python 2."""
        return bool(re.search(r"\bext_modules\b *=(?! *\[])", self.text))

    def _keyword_values(self, name: str) -> list[ast.expr]:
        return [node.value for node in self.nodes if isinstance(node, ast.keyword) and node.arg == name]

    def _constants(self) -> list[object]:
        return [node.value for node in self.nodes if isinstance(node, ast.Constant)]
