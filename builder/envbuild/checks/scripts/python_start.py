"""Checks that a Python script or module could start, by following its imports without running any of its code.

Each of the project's files is compiled to find syntax errors. Imports of installed packages are only collected, and
`statements.py` tries them later.
"""

import ast
import os
import re
import sys
import types
import warnings
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

from .calls import Calls, File, Scope, imported_module
from .top_level import may_define, statements

_INSTALLATION = (sys.prefix + "/", sys.base_prefix + "/")
_EXTENDS_PATH = re.compile(r"\b_?sys\.path\b|\bfrom sys import .*\bpath\b|addsitedir|rootutils|\bsys\.modules\[")
_ADDS_ABSOLUTE = re.compile(r"""\bsys\.path\.\w+\([^()"']*["'](/[^"']*)["']""")
_ADDS_AT_RUN_TIME = re.compile(r"sys\.path\.\w+\(.*\b(environ|getenv|argv|args)\b")
_INSTALLS = re.compile(r"""\b(system|run|call|check_call|Popen)\([^\n]*\bpip3?\b[^\n]{1,12}\binstall\b""")


class StartupProblem(Exception):
    """The program cannot start. The first argument is the kind of problem, and the rest are details for the message."""


def main(steps: List[Dict[str, Any]], root: str) -> Iterator[Dict[str, Any]]:
    """Yield the problem, if any, of each Python step of a command, and the step's imports from installed packages."""
    warnings.simplefilter("ignore")
    for step in steps:
        startup, problem = _Startup(step, root), None
        try:
            startup.follow()
        except StartupProblem as error:
            problem = error.args
        finally:
            for name in startup.placeholders:
                del sys.modules[name]
        # If the project contains the module, a missing search path is a mistake rather than a run-time mount.
        is_misplaced = problem is not None and problem[0] == "not-on-path"
        is_certain = startup.is_certain and (is_misplaced or not startup.searches_mount)
        yield {step["number"]: {"problem": problem, "imports": startup.imports, "is_certain": is_certain}}


class _Startup:
    """Traces the start of one Python step through the project's files."""

    def __init__(self, step: Dict[str, Any], root: str) -> None:
        self._step, self._root = step, root
        self._search: List[str] = []
        self._project_directories: List[str] = []
        self._files: Dict[str, File] = {}
        self._calls = Calls(lambda module: self._file_of(self._specs.get(module)))
        self._entered: Set[ast.AST] = set()
        self._only_prints = not {"--help", "--version"}.isdisjoint(step["arguments"])
        self._specs: Dict[str, Optional[ModuleSpec]] = {}
        self._extends_path = False
        self.placeholders: Set[str] = set()
        self.imports: List[Tuple[str, str, str]] = []
        self.searches_mount = False
        self.is_certain = True
        """False once the traced code installs packages, or adds a directory to sys.path that is not in the image."""

    def follow(self) -> None:
        kind, target, path = self._step["kind"], self._step["target"], self._step["path"]
        if kind == "script":
            self._search_from(path if os.path.isdir(path) else os.path.dirname(os.path.realpath(path)))
            script = os.path.join(path, "__main__.py") if os.path.isdir(path) else path
            if not os.path.isfile(script):
                raise StartupProblem("missing")
            self._run_file(script, "", is_main=True)
            return
        self._search_from(self._step["directory"] or self._root)
        if kind == "code":
            self._run(target.encode(errors="replace"), "the command", "", is_main=True)
        else:
            self._run_module(target)

    def _search_from(self, directory: str) -> None:
        first = [directory, *self._step["python_path"]]
        self._search = first + sys.path
        self._project_directories = [self._root, *first]
        self.searches_mount = not all(os.path.exists(entry) or entry.startswith(self._root + "/") for entry in first)

    def _run_module(self, name: str) -> None:
        parent = name.rpartition(".")[0]
        if parent and self._find(name.partition(".")[0]):
            self._import(parent, "", "the command")
        spec = self._find(name)
        if spec and spec.submodule_search_locations is not None:
            self._import(name, "", "the command")
            parent, spec = name, self._find(name + ".__main__")
            if not spec:
                raise StartupProblem("no-main")
        if not spec:
            is_installed = self._find(name.partition(".")[0]) is not None
            raise StartupProblem("no-submodule" if is_installed else "no-module")
        if (spec.origin or "").endswith(".py"):
            self._run_file(str(spec.origin), parent, is_main=True)

    def _run_file(self, path: str, package: str, is_main: bool) -> None:
        if path not in self._files:
            with open(path, "rb") as file:
                source = file.read()
            if not path.endswith(".pyc") and b"PK\x05\x06" not in source[-100:]:  # neither bytecode nor a zip archive
                self._run(source, path, package, is_main)

    def _run(self, source: bytes, path: str, package: str, is_main: bool) -> None:
        name = os.path.relpath(path, self._root) if path.startswith(self._root + "/") else path
        try:
            compile(source, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line, reason = getattr(error, "lineno", None) or 1, getattr(error, "msg", str(error))
            raise StartupProblem("syntax", f"{name}:{line}", reason) from None
        text = re.sub(r"(?m)^\s*#.*", "", source.decode(errors="replace"))
        self._extends_path = self._extends_path or bool(_EXTENDS_PATH.search(text))
        for added in _ADDS_ABSOLUTE.findall(text):
            self._search.append(added)
            self._project_directories.append(added)
            self.is_certain = self.is_certain and (os.path.exists(added) or added.startswith(self._root))
        self.is_certain = self.is_certain and not (_INSTALLS.search(text) or _ADDS_AT_RUN_TIME.search(text))
        self._files[path] = file = File(name, package, text, ast.parse(source))
        self._enter(Scope(file, file.tree), is_main)

    def _enter(self, scope: Scope, is_main: bool) -> None:
        """Trace the body of a module or function, including the project's functions that the body always calls."""
        self._entered.add(scope.node)
        for node in statements(scope.node.body, is_main):
            location = f"{scope.file.name}:{node.lineno}"
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self._import(alias.name, "", location)
            elif isinstance(node, ast.ImportFrom):
                module = imported_module(node, scope.file.package)
                if not module and "__package__" not in scope.file.text:
                    raise StartupProblem("relative", location)
                for alias in node.names if module else ():
                    self._import(str(module), alias.name.strip("*"), location)
            elif not self._only_prints:
                for function in self._calls.functions_run_by(node, scope):
                    if function.node not in self._entered:
                        self._enter(function, is_main and function.file is scope.file)

    def _import(self, module: str, name: str, location: str) -> None:
        parts, spec = module.split("."), None
        for depth in range(1, len(parts) + 1):
            parent, spec = spec, self._find(".".join(parts[:depth]))
            if spec is None and parent is not None and self._is_in_project(parent):
                if self._extends_path or self._may_define(parent, parts[depth - 1]):
                    return
                raise StartupProblem("import", location, ".".join(parts[:depth]))
            if spec is None and depth == 1:
                self._check_search_path(parts[0], location)
            if spec is None or not (self._is_in_project(spec) or _is_namespace(spec)):
                self.imports.append((module, name, location))
                if spec is None or not _is_in_local_package(spec):
                    return
            if (spec.origin or "").endswith(".py"):
                is_package = spec.submodule_search_locations is not None
                self._run_file(str(spec.origin), ".".join(parts[: depth if is_package else depth - 1]), is_main=False)
        assert spec
        if not name:
            return
        if self._find(f"{module}.{name}"):
            self._import(f"{module}.{name}", "", location)
        elif not self._is_in_project(spec):
            self.imports.append((module, name, location))
        elif not (self._extends_path or self._may_define(spec, name)):
            raise StartupProblem("name", location, module, name)

    def _may_define(self, spec: ModuleSpec, name: str) -> bool:
        file = self._file_of(spec)
        return may_define(file.tree, name) if file else not _is_namespace(spec)

    def _file_of(self, spec: Optional[ModuleSpec]) -> Optional[File]:
        return self._files.get(spec.origin or "") if spec else None

    def _check_search_path(self, module: str, location: str) -> None:
        """Raise `StartupProblem` if a module is in the project, but in a directory that is not on sys.path."""
        if self._extends_path or not self._step["directory"]:
            return
        for directory in (self._step["directory"], self._root, os.path.join(self._root, "src")):
            stem = os.path.join(directory, module)
            files = (name for _, _, names in os.walk(stem) for name in names)
            if os.path.isfile(stem + ".py") or any(name.endswith(".py") for name in files):
                raise StartupProblem("not-on-path", location, module, directory)

    def _is_in_project(self, spec: ModuleSpec) -> bool:
        locations = list(spec.submodule_search_locations or ()) if _is_namespace(spec) else [spec.origin or ""]
        prefixes = tuple(directory.rstrip("/") + "/" for directory in self._project_directories)
        return all(path.startswith(prefixes) and not path.startswith(_INSTALLATION) for path in locations)

    def _find(self, name: str) -> Optional[ModuleSpec]:
        """Find a module without importing its parent packages."""
        if self._specs.get(name) is None:
            self._specs[name] = self._search_for(name)
        return self._specs[name]

    def _search_for(self, name: str) -> Optional[ModuleSpec]:
        parent_name = name.rpartition(".")[0]
        if name in sys.builtin_module_names or (name == "__main__" and not parent_name):
            return ModuleSpec(name, None, origin="built-in")
        search = self._search
        if parent_name:
            parent = self._find(parent_name)
            if parent is None or parent.submodule_search_locations is None:
                return None
            search = list(parent.submodule_search_locations)
            if parent_name not in sys.modules:  # a namespace package asks its parent for its path
                sys.modules[parent_name] = types.ModuleType(parent_name)
                sys.modules[parent_name].__path__ = search
                self.placeholders.add(parent_name)
        for finder in sys.meta_path:
            spec = finder.find_spec(name, search) if hasattr(finder, "find_spec") else None
            if spec:
                return spec
        if self._extends_path and not parent_name:
            # The code changes sys.path at run time, so any directory of the project might be on it.
            return PathFinder.find_spec(name, [directory for directory, _, _ in os.walk(self._root)] + ["/"])
        return None


def _is_in_local_package(spec: ModuleSpec) -> bool:
    """Return whether a module is a Python source file of a local package, meaning one that was built from the project.

    Each local package installs an import hook named CheckoutFinder.
    """
    origin = spec.origin or ""
    installed = (vars(finder)["_installed"] for finder in sys.meta_path if type(finder).__name__ == "CheckoutFinder")
    return origin.endswith(".py") and any((origin + "/").startswith(os.path.normpath(top) + "/") for top in installed)


def _is_namespace(spec: ModuleSpec) -> bool:
    return spec.origin in (None, "namespace") and spec.submodule_search_locations is not None
