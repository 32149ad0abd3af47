"""Works out from a syntax tree which statements a Python file is certain to run when it starts."""

import ast
import re
from typing import Iterator, List, Set, Union

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_EVALUATES_ALL_PARTS = (
    *(ast.Expr, ast.Assign, ast.AnnAssign, ast.Return, ast.Raise),
    *(ast.Call, ast.keyword, ast.Attribute, ast.Await),
)
_CATCHES_IMPORT_ERROR = re.compile(r"'(ImportError|ModuleNotFoundError|Exception|BaseException)'")
_MAY_SUPPRESS = re.compile(r"(?i)(id|attr)='\w*(suppress|import|optional|raises)")
_CLASS_NAME = re.compile(r"_?[A-Z]+[a-z]\w*")
_EXITS = re.compile(r"^Raise\(|^Expr\(value=Call\(func=(Name\(id|Attribute\(value=Name\(id='sys'.*?attr)='(exit|quit)'")
_BINDS_DYNAMICALLY = {"__getattr__", "globals", "locals", "vars", "setattr", "exec", "modules", "__path__", "*"}


def statements(body: List[ast.stmt], is_main: bool) -> Iterator[ast.stmt]:
    """Yield, in order, the simple statements in the body of a module or function that always run."""
    for node in body:
        if isinstance(node, FUNCTIONS):
            continue
        if hasattr(node, "body") or hasattr(node, "cases"):
            yield from statements(_certain_part(node, is_main), is_main)
            if not isinstance(node, ast.ClassDef) and any(isinstance(child, ast.Return) for child in ast.walk(node)):
                return
            continue
        yield node
        if isinstance(node, ast.Return):
            return


def _certain_part(node: ast.stmt, is_main: bool) -> List[ast.stmt]:
    """Return the statements in a block that always run and in which a failed import would end the program."""
    if isinstance(node, ast.ClassDef):
        return node.body
    if isinstance(node, ast.With):
        return [] if any(_MAY_SUPPRESS.search(ast.dump(item)) for item in node.items) else node.body
    if isinstance(node, ast.If):
        test = ast.dump(node.test)
        tests_main = test.startswith("Compare(") and all(word in test for word in ("'__name__'", "Eq()", "'__main__'"))
        return node.body if tests_main and is_main and "NotEq()" not in test else []
    if isinstance(node, ast.Try):
        return [] if any(map(_recovers, node.handlers)) else [*node.body, *node.orelse, *node.finalbody]
    return []


def _recovers(handler: ast.ExceptHandler) -> bool:
    is_variable = isinstance(handler.type, ast.Name) and not _CLASS_NAME.fullmatch(handler.type.id)
    catches = handler.type is None or is_variable or _CATCHES_IMPORT_ERROR.search(ast.dump(handler.type))
    return bool(catches) and not _EXITS.search(ast.dump(handler.body[-1]))


def called(node: ast.AST) -> Iterator[ast.Call]:
    """Yield the function calls that a statement always makes, innermost first."""
    if isinstance(node, _EVALUATES_ALL_PARTS):
        for child in ast.iter_child_nodes(node):
            yield from called(child)
    if isinstance(node, ast.Call):
        yield node


def may_define(tree: ast.Module, name: str) -> bool:
    """Return whether a module might define the attribute `name`. Any binding of the name, in any scope, counts."""
    names: Set[Union[str, None]] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and (not isinstance(node.ctx, ast.Load) or node.id in _BINDS_DYNAMICALLY):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Attribute) and node.attr == "modules":
            names.add(node.attr)
        else:
            names.add(getattr(node, "name", None))
    return name in names or name.startswith("__") or not names.isdisjoint(_BINDS_DYNAMICALLY)
