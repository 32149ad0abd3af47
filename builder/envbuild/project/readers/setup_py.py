"""Finds the requirements in a setup.py by analysing its syntax. The script is never run."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from envbuild.errors import BadInput
from envbuild.model.location import Location
from envbuild.model.names import name_in
from envbuild.model.setup_script import SetupScript
from envbuild.project.readers.findings import Dependency, DependencyFiles
from envbuild.project.readers.pip_entry import add_requirement, with_marker
from envbuild.project.readers.requirements import RequirementsReader

_MAX_STEPS = 50_000
_LIST_FILE = re.compile(r"[\w./-]+\.(txt|in)")


def read_setup_py(findings: DependencyFiles, path: Path, groups: tuple[str, ...]) -> list[str]:
    """Read the arguments of `setup()` with the selected extras, and return the names of all its extras."""
    script = _Evaluator(path, findings.file_cache.setup_script(path))
    arguments = script.setup_arguments()
    for name in script.strings(arguments.get("name")):
        findings.own_names.add(canonicalize_name(str(name.value)))
    for python in script.strings(arguments.get("python_requires")):
        location = Location(str(path), python.lineno, f"python_requires {python.value!s}")
        add_requirement(
            findings, Dependency(location, ""), "python" + re.sub(r"([<>]=?[\d.]+)\.\*", r"\1", str(python.value))
        )
    script.add_requirements(findings, arguments.get("install_requires"))

    extras = []
    for key, node in script.table(arguments.get("extras_require")).items():
        extra, _, marker = key.partition(":")
        if extra:
            extras.append(str(canonicalize_name(extra)))
        if not extra or extras[-1] in groups:
            script.add_requirements(findings, node, marker)
        else:
            findings.skip_group(Location(str(path), node.lineno, extra), extras[-1])
    return extras


class _Evaluator:
    """Evaluates simple expressions in a setup.py by tracing variables back to the literals assigned to them."""

    def __init__(self, path: Path, script: SetupScript) -> None:
        if script.error:
            raise BadInput.at(
                Location(str(path), getattr(script.error, "lineno", None)),
                "this is not valid Python 3. Fix it, or put its requirements in a requirements.txt.",
            )
        self._path, self._nodes = path, script.nodes
        self._values: dict[str, list[ast.expr]] = {}
        self._items: dict[str, dict[str, ast.expr]] = {}
        self._functions = {node.name: node for node in self._nodes if isinstance(node, ast.FunctionDef)}
        self._steps = 0
        self._bind(script.tree.body)

    def setup_arguments(self) -> dict[str, ast.expr]:
        for node in self._nodes:
            if isinstance(node, ast.Call) and _called(node) == "setup":
                return self._keywords(node)
        return {}

    def add_requirements(self, findings: DependencyFiles, node: ast.expr | None, marker: str = "") -> None:
        if node is None:
            return
        strings = list(self.strings(node))
        files = [] if strings and not self._files_named(strings) else self._files_behind(node)
        for file in files:
            RequirementsReader(findings).read(file)
        listed = [string for string in strings if not _LIST_FILE.fullmatch(str(string.value))]
        for string in listed:
            for line in filter(
                None, (re.sub(r"(^|\s)#.*", "", line).strip() for line in str(string.value).split("\n"))
            ):
                template = with_marker(Dependency(Location(str(self._path), string.lineno, line), ""), marker)
                add_requirement(findings, template, line)
        is_empty = isinstance(node, ast.List | ast.Tuple) and not node.elts
        if not (files or listed or is_empty):
            location = Location(str(self._path), node.lineno, "setup()")
            findings.leave_out(
                location, "setup.py computes its requirements, and envbuild does not run it; add them with --with"
            )

    def strings(self, node: ast.expr | None, seen: frozenset[str] = frozenset()) -> Iterator[ast.Constant]:
        """Yield the string literals in an expression's value, as far as they can be found without running code."""
        self._step()
        match node:
            case ast.Constant(value=str()):
                yield node
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
                for part in parts:
                    yield from self.strings(part, seen)
            case ast.BinOp(op=ast.Add()):
                yield from self.strings(node.left, seen)
                yield from self.strings(node.right, seen)
            case ast.Starred(value=inner) | ast.IfExp(body=inner):
                yield from self.strings(inner, seen)
            case ast.Name(id=name) if name not in seen:
                for value in self._values.get(name, ()):
                    yield from self.strings(value, seen | {name})
            case ast.Subscript(slice=ast.Constant(value=str(key))) if key not in seen:
                if item := self.table(node.value).get(key):
                    yield from self.strings(item, seen | {key})
                else:
                    yield from self._requirement_named(key)
            case ast.Call(func=ast.Attribute(attr="split" | "splitlines" | "strip", value=inner)):
                yield from self.strings(inner, seen)
            case ast.Call(func=ast.Name(id="list" | "sorted" | "tuple"), args=[inner]):
                yield from self.strings(inner, seen)
            case ast.Call(func=ast.Name(id=name)) if name in self._functions:
                for argument in node.args:
                    if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                        yield from self._requirement_named(argument.value)

    def table(self, node: ast.expr | None, seen: frozenset[str] = frozenset()) -> dict[str, ast.expr]:
        """Return the items of a dictionary whose keys are literals."""
        self._step()
        match node:
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                return {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
            case ast.Call() if _called(node) == "dict":
                return self._keywords(node, seen)
            case ast.Name(id=name) if name not in seen:
                tables = [self.table(value, seen | {name}) for value in self._values.get(name, ())]
                return {key: value for table in tables for key, value in table.items()} | self._items.get(name, {})
        return {}

    def _keywords(self, call: ast.Call, seen: frozenset[str] = frozenset()) -> dict[str, ast.expr]:
        found: dict[str, ast.expr] = {}
        for keyword in call.keywords:
            found |= {keyword.arg: keyword.value} if keyword.arg else self.table(keyword.value, seen)
        return found

    def _requirement_named(self, name: str) -> Iterator[ast.Constant]:
        """Yield the requirement for a package from any list in the script. Some scripts look them up by name."""
        lists = (value for values in self._values.values() for value in values if isinstance(value, ast.List))
        for element in (element for listed in lists for element in listed.elts):
            self._step()
            if isinstance(element, ast.Constant) and name_in(str(element.value)) == canonicalize_name(name):
                yield element
                return

    def _files_behind(self, node: ast.expr) -> list[Path]:
        """Find the requirements files that an expression names, directly or through variables and functions."""
        pending: list[ast.AST] = [node]
        seen: set[str] = set()
        while pending:
            nodes = [inner for outer in pending for inner in ast.walk(outer)]
            if files := self._files_named([inner for inner in nodes if isinstance(inner, ast.Constant)]):
                return files
            names = {inner.id for inner in nodes if isinstance(inner, ast.Name)} - seen
            seen |= names
            pending = [value for name in sorted(names) for value in self._values.get(name, ())]
            pending += [self._functions[name] for name in sorted(names) if name in self._functions]
        return []

    def _files_named(self, strings: list[ast.Constant]) -> list[Path]:
        names = [str(string.value) for string in strings if _LIST_FILE.fullmatch(str(string.value)[:200])]
        directories = (self._path.parent, self._path.parent / "requirements")
        paths = (directory / name.lstrip("/") for name in names for directory in directories)
        return [path for path in dict.fromkeys(paths) if path.is_file()]

    def _bind(self, statements: list[ast.stmt], *, is_certain: bool = True) -> None:
        """Record the values assigned to each variable.

        Items that an `if` appends to a list are ignored, since they are usually for another system or option.
        """
        for statement in statements:
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                ):
                    self._values.setdefault(name, [value])
                    if is_certain and name not in {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}:
                        self._values[name] = [value]
                    elif is_certain:
                        self._values[name].append(value)
                case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=str(key)))]):
                    self._items.setdefault(name, {})[key] = statement.value
                case (
                    ast.AugAssign(target=ast.Name(id=name), value=value)
                    | ast.Expr(
                        value=ast.Call(
                            func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend"), args=[value]
                        )
                    )
                ) if is_certain:
                    self._values.setdefault(name, []).append(value)
                case ast.With():
                    for item in statement.items:
                        if isinstance(item.optional_vars, ast.Name):
                            self._values.setdefault(item.optional_vars.id, []).append(item.context_expr)
                    self._bind(statement.body, is_certain=is_certain)
                case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))) | ast.Try():
                    self._bind(statement.body, is_certain=is_certain)
                case ast.If() | ast.FunctionDef():
                    self._bind(statement.body, is_certain=False)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise BadInput(
                f"{self._path} is too complex to analyse without running it. List its requirements in a "
                "requirements file."
            )


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)
