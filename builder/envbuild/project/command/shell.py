"""Walks a shell script in execution order, and decides which of its commands always run."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from envbuild.project.command.words import (
    CARRIAGE_RETURN,
    UNKNOWN,
    CommandContext,
    ShellScope,
    expand,
    expand_all,
    text_of,
)

_TESTS = re.compile(r"\[|!|\(\(|(test|command|which|type|hash|grep|false)\s|\$\{?\w+}?$")
_SEQUENCES = ("program", "compound_statement", "do_group")


_CONDITIONAL = CommandContext(always_runs=False, is_decisive=False)
Execute = Callable[[Sequence[str], Sequence[str], ShellScope, CommandContext], None]
"""A callback for each simple command. It receives the arguments, variable assignments, scope and context."""


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


class ShellWalker:
    """Walks a script's syntax tree, and calls `execute` for each simple command."""

    def __init__(self, execute: Execute, note_output: Callable[[str], None]) -> None:
        """`note_output` receives the path of each file that a redirection writes."""
        self._execute, self._note_output = execute, note_output

    def run_text(self, text: str, scope: ShellScope, context: CommandContext) -> None:
        source = text.replace("\r", CARRIAGE_RETURN).encode(errors="replace")
        self.run(_parser().parse(source).root_node, scope, context)

    def run(self, node: Node, scope: ShellScope, context: CommandContext) -> None:
        children = [child for child in node.named_children if child.type != "comment"]
        if scope.has_exited:
            return
        match node.type:
            case kind if kind in _SEQUENCES:
                self._sequence(children, scope, context)
            case "subshell":
                self._sequence(children, scope.copy(), context)
            case "pipeline":
                for child in children:
                    self.run(child, scope.copy(), context)
            case "list":
                self._list(node, scope, context)
            case "command":
                self._command(node, [], scope, context)
            case "redirected_statement":
                self._redirected(node, scope, context)
            case "variable_assignment":
                name, value = self._assignment(node, scope)
                scope.variables[name] = value if context.always_runs else UNKNOWN
            case "variable_assignments" | "declaration_command":
                self._sequence(children, scope, context)
            case "function_definition" if body := node.child_by_field_name("body"):
                scope.functions[text_of(node.child_by_field_name("name"))] = body
            case "for_statement" if body := node.child_by_field_name("body"):
                values = expand_all(node.children_by_field_name("value"), scope) or [UNKNOWN]
                scope.variables[text_of(node.child_by_field_name("variable"))] = values[0]
                self.run(body, scope, _CONDITIONAL if UNKNOWN in values[0] else context)
            case _:  # `if`, `case`, `while`, and whatever tree-sitter could not parse
                self._sequence(children, scope, _CONDITIONAL)

    def _sequence(self, nodes: Sequence[Node], scope: ShellScope, context: CommandContext) -> None:
        for node in nodes:
            is_decisive = scope.exits_on_error or (context.is_decisive and node == nodes[-1])
            self.run(node, scope, context._replace(is_decisive=is_decisive and context.always_runs))

    def _list(
        self,
        node: Node,
        scope: ShellScope,
        context: CommandContext,
        run_last: Callable[[CommandContext], None] | None = None,
    ) -> None:
        """Run `A && B` or `A || B`."""
        left, right = node.named_children[0], node.named_children[-1]
        first = context._replace(is_decisive=context.always_runs, stdin=None)
        if any(child.type == "||" for child in node.children):
            gives_up = re.search(r"\b(exit|return|die|false)\b(?! 0)", text_of(right))
            self.run(left, scope, first if gives_up and not _is_test(left) else _CONDITIONAL)
            context = _CONDITIONAL
        else:
            self.run(left, scope, _CONDITIONAL if _is_test(left) and left.type != "list" else first)
            context = _CONDITIONAL if _is_test(left) else context
        if run_last:
            run_last(context)
        else:
            self.run(right, scope, context)

    def _redirected(self, node: Node, scope: ShellScope, context: CommandContext) -> None:
        arguments, following = [], []
        redirects = node.children_by_field_name("redirect")
        for heredoc in [redirect for redirect in redirects if redirect.type == "heredoc_redirect"]:
            redirects += heredoc.children_by_field_name("redirect")
            following += [child for child in heredoc.named_children if child.type in ("pipeline", "command", "list")]
            context = context._replace(stdin=_here_document(heredoc))
        for redirect in redirects:
            # tree-sitter takes the arguments after a redirection for more of its destinations.
            destinations = redirect.children_by_field_name("destination")
            arguments += [*destinations[1:], *redirect.children_by_field_name("argument")]
            if destinations and any(">" in child.type for child in redirect.children):
                self._note_output(expand(destinations[0], scope))
        if body := node.child_by_field_name("body"):
            self._with_arguments(body, arguments, scope, context)
        self._sequence(following, scope, context._replace(stdin=None))

    def _with_arguments(self, node: Node, arguments: list[Node], scope: ShellScope, context: CommandContext) -> None:
        if node.type == "command" and not scope.has_exited:
            self._command(node, arguments, scope, context)
        elif node.type == "list":
            last = node.named_children[-1]
            self._list(node, scope, context, lambda inner: self._with_arguments(last, arguments, scope, inner))
        else:
            self.run(node, scope, context._replace(stdin=None))

    def _command(self, node: Node, more: list[Node], scope: ShellScope, context: CommandContext) -> None:
        words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument"), *more]
        assignments = [child for child in node.children if child.type == "variable_assignment"]
        # An unquoted variable in the place of the program may hold several words.
        words = [word.children[0] if word.type == "command_name" and word.child_count == 1 else word for word in words]
        if argv := expand_all(words, scope):
            variables = ["=".join(self._assignment(assignment, scope)) for assignment in assignments]
            self._execute(argv, variables, scope, _CONDITIONAL if node.has_error else context)

    def _assignment(self, node: Node, scope: ShellScope) -> tuple[str, str]:
        name, value = text_of(node.child_by_field_name("name")), expand(node.child_by_field_name("value"), scope)
        appends = any(child.type == "+=" for child in node.children)
        return name, scope.variables.get(name, "") + value if appends else value


def _is_test(node: Node) -> bool:
    """Return whether a command's exit status serves as a condition."""
    if node.type == "list":
        return any(map(_is_test, node.named_children))
    return bool(_TESTS.match(text_of(node)))


def _here_document(node: Node) -> str | None:
    """Return a here-document's text, or None if the shell would change it."""
    parts = {child.type: text_of(child) for child in node.children}
    body, is_quoted = parts.get("heredoc_body", ""), parts.get("heredoc_start", "").startswith(("'", '"'))
    return body if "<<-" not in parts and (is_quoted or not re.search(r"[$`\\]", body)) else None
