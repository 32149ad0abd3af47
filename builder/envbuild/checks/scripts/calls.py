"""Resolves function calls in the project's code to their definitions, where the syntax tree is unambiguous."""

import ast
import importlib.util
import re
from typing import Callable, Dict, Iterator, List, NamedTuple, Optional, Union

from .top_level import FUNCTIONS, called

_TRANSPARENT_DECORATOR = re.compile(
    r"command|group|option|argument|\w+_option|pass_context|main|record|no_grad|inference_mode|(static|class)method"
)
"""Matches decorators, such as those of click and Hydra, that still run the function's body when it is called."""
_RUNS_ITS_ARGUMENT = ("run", "Fire", "spawn")
_MAX_DEPTH = 20


class File(NamedTuple):
    name: str
    package: str
    text: str
    tree: ast.Module


class Scope(NamedTuple):
    """A module, function or class, together with the file that defines it."""

    file: File
    node: Union[ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef]


Value = Union[Scope, str, None]
"""What a name refers to: a definition, the dotted name of an import, or None if unknown.

An instance counts as its class.
"""
_Bindings = Dict[str, List[Union[ast.AST, str, None]]]


class Calls:
    """Finds the project's functions that a statement calls."""

    def __init__(self, file_of: Callable[[str], Optional[File]]) -> None:
        """`file_of` returns the project's file for a module name, or None if that module is not yet imported."""
        self._file_of = file_of
        self._bindings: Dict[ast.AST, _Bindings] = {}

    def functions_run_by(self, statement: ast.stmt, scope: Scope) -> Iterator[Scope]:
        for call in called(statement):
            found = self._value(call.func, scope, 0)
            if not isinstance(found, Scope) and _last_name(call.func) in _RUNS_ITS_ARGUMENT and call.args:
                found = self._value(call.args[0], scope, 0)
            if isinstance(found, Scope) and isinstance(found.node, ast.ClassDef):
                found = self._attribute(found, "__init__", 0)
            if isinstance(found, Scope) and _runs_when_called(found.node):
                yield found

    def _value(self, node: Union[ast.AST, str, None], scope: Scope, depth: int) -> Value:
        if depth > _MAX_DEPTH:
            return None
        if isinstance(node, str):
            module, _, name = node.rpartition(".")
            return self._attribute(module, name, depth + 1) if module else node
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return Scope(scope.file, node)
        if isinstance(node, ast.Name):
            is_local = node.id in self._bound_in(scope)
            return self._lookup(scope if is_local else Scope(scope.file, scope.file.tree), node.id, depth + 1)
        if isinstance(node, ast.Attribute):
            return self._attribute(self._value(node.value, scope, depth + 1), node.attr, depth + 1)
        callee = self._value(node.func, scope, depth + 1) if isinstance(node, ast.Call) else None
        return callee if isinstance(callee, Scope) and isinstance(callee.node, ast.ClassDef) else None

    def _attribute(self, owner: Value, name: str, depth: int) -> Value:
        if isinstance(owner, Scope):
            return self._lookup(owner, name, depth) if isinstance(owner.node, ast.ClassDef) else None
        if owner is None:
            return None
        file, dotted = self._file_of(owner), f"{owner}.{name}"
        if file and set(self._bound_in(Scope(file, file.tree)).get(name, ())) - {dotted}:
            return self._lookup(Scope(file, file.tree), name, depth)
        return dotted

    def _lookup(self, scope: Scope, name: str, depth: int) -> Value:
        """Return what a name refers to in a scope, or None if the scope binds the name in more than one way."""
        bound = set(self._bound_in(scope).get(name, ()))
        return self._value(bound.pop(), scope, depth + 1) if len(bound) == 1 else None

    def _bound_in(self, scope: Scope) -> _Bindings:
        if scope.node not in self._bindings:
            self._bindings[scope.node] = {}
            _collect(scope.node, scope.file.package, self._bindings[scope.node])
        return self._bindings[scope.node]


def imported_module(node: ast.ImportFrom, package: str) -> Optional[str]:
    """Return the absolute module name of a `from` import, or None if a relative import goes above the top package."""
    try:
        return importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    except (ImportError, ValueError):
        return None


def _collect(scope: ast.AST, package: str, found: _Bindings) -> None:
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                found.setdefault(alias.asname or module, []).append(module)
        elif isinstance(node, ast.ImportFrom):
            source = imported_module(node, package)
            for alias in node.names:
                found.setdefault(alias.asname or alias.name, []).append(source and f"{source}.{alias.name}")
        elif isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.targets[0], ast.Name):
            found.setdefault(node.targets[0].id, []).append(node.value)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.setdefault(node.id, []).append(None)
        elif isinstance(node, ast.arg):
            found.setdefault(node.arg, []).append(None)
        else:
            pending += ast.iter_child_nodes(node)


def _runs_when_called(node: ast.AST) -> bool:
    if not isinstance(node, FUNCTIONS) or any(
        isinstance(child, (ast.Yield, ast.YieldFrom)) for child in ast.walk(node)
    ):
        return False
    return all(_TRANSPARENT_DECORATOR.fullmatch(_last_name(decorator)) for decorator in node.decorator_list)


def _last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
