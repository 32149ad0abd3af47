"""Expands variables and quotes in shell words, as far as that is possible without running anything."""

import posixpath
import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from envbuild.project.command.steps import absolute

if TYPE_CHECKING:
    from tree_sitter import Node

UNKNOWN = "\0"
"""A placeholder, inside a word, for text that is known only at run time."""
CARRIAGE_RETURN = "\ue000"
"""Replaces a carriage return during parsing. A shell keeps that character in the word, but tree-sitter skips it."""

_PARAMETER = re.compile(r"\$\{?(\w+|[@*])(?:\[0])?(?:(:?[-=]|%/\*)(.*))?(?<!})}?", re.DOTALL)
_MAX_VALUE = 10_000


@dataclass
class ShellScope:
    """The state of one shell process: its working directory, variables, arguments and functions."""

    directory: str | None
    variables: dict[str, str]
    arguments: list[str] = field(default_factory=lambda: [UNKNOWN])
    """$0, $1 and so on."""
    functions: dict[str, "Node"] = field(default_factory=dict)
    pushed: tuple[str | None, ...] = ()
    """The directories that `popd` returns to."""
    exits_on_error: bool = False
    has_exited: bool = False

    def copy(self) -> "ShellScope":
        return replace(self, variables=dict(self.variables), functions=dict(self.functions))

    def resolve(self, path: str) -> str | None:
        return None if UNKNOWN in path else absolute(self.directory, path)


class CommandContext(NamedTuple):
    """How a command's position in a script affects it: whether it always runs, and whether its failure matters."""

    always_runs: bool = True
    is_decisive: bool = True
    """Whether the command's failure ends the script, or becomes the script's exit status."""
    stdin: str | None = None
    """The here-document that the command reads, if any."""


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace").replace(CARRIAGE_RETURN, "\r") if node else ""


def expand_all(nodes: "list[Node]", scope: ShellScope) -> list[str]:
    """Return the arguments that a command's words become."""
    argv = []
    for node in nodes:
        if re.fullmatch(r'"?\$\{?[@*]}?"?', text_of(node)):
            argv += scope.arguments[1:]
        elif node.type in ("simple_expansion", "expansion"):
            argv += expand(node, scope).split()
        else:
            argv.append(expand(node, scope))
    return argv


def expand(node: "Node | None", scope: ShellScope) -> str:
    """Return the value of one shell word, with `UNKNOWN` for the parts that cannot be expanded."""
    text = text_of(node)
    match node.type if node else "number":
        case "number":
            return text
        case "word":
            is_pattern = re.search(r"^~|(?<!\\)[*?\[{]", text)
            return UNKNOWN * bool(is_pattern) + re.sub(r"\\(.)", r"\1", text)
        case "raw_string":
            return text[1:-1]
        case "simple_expansion" | "expansion":
            return _parameter(text.strip(), scope)
    assert node
    match node.type:
        case "command_name" | "concatenation":
            value = "".join(expand(child, scope) for child in node.children)
        case "string":
            value = _double_quoted(node, scope)
        case "command_substitution" if node.named_child_count == 1:
            value = _output_of(node.named_children[0], scope.copy())
        case _:
            value = UNKNOWN
    return value if len(value) <= _MAX_VALUE else UNKNOWN


def _double_quoted(node: "Node", scope: ShellScope) -> str:
    source, position, parts = node.text or b"", 1, []
    for child in (child for child in node.named_children if child.type != "string_content"):
        # tree-sitter counts the blanks before an expansion as a part of it.
        start = child.end_byte - node.start_byte - len((child.text or b"").lstrip())
        parts += [_unescaped(source[position:start]), expand(child, scope)]
        position = child.end_byte - node.start_byte
    return "".join([*parts, _unescaped(source[position:-1])])


def _unescaped(source: bytes) -> str:
    text = source.decode(errors="replace").replace(CARRIAGE_RETURN, "\r")
    return re.sub(r'\\(?:\n|([\\"$`]))', lambda match: match[1] or "", text)


def _parameter(text: str, scope: ShellScope) -> str:
    if not (match := _PARAMETER.fullmatch(text)):
        return UNKNOWN
    name, operator, default = match.groups()
    special = {"PWD": scope.directory or UNKNOWN, "BASH_SOURCE": scope.arguments[0]}
    positional = {str(index): argument for index, argument in enumerate(scope.arguments)}
    value = (scope.variables | special | positional).get(name)
    if operator == "%/*":
        return value.rpartition("/")[0] or value if value and not default else UNKNOWN
    if operator and not value:
        return UNKNOWN if re.search(r"""[$`"'~\\]""", default) else default
    if value is None:  # the job may be given this variable
        return "" if name == "PYTHONPATH" else UNKNOWN
    return value


def _output_of(node: "Node", scope: ShellScope) -> str:
    """Return what `$(...)` prints, for the idioms by which a script finds its own directory."""
    if node.type == "redirected_statement":
        return _output_of(node.named_children[0], scope)
    if node.type == "list":
        return "".join(_output_of(child, scope) for child in node.named_children)
    if node.type != "command":
        return UNKNOWN
    words = expand_all([*node.children_by_field_name("name"), *node.children_by_field_name("argument")], scope)
    match [word for word in words if not word.startswith("-")]:
        case ["pwd"]:
            return scope.directory or UNKNOWN
        case ["cd", path]:
            scope.directory = scope.resolve(path)
            return ""
        case ["dirname", path] if UNKNOWN not in path:
            return posixpath.dirname(path) or "."
        case ["realpath" | "readlink", path]:
            return scope.resolve(path) or UNKNOWN
    return UNKNOWN
