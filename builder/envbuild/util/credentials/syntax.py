"""Finds settings (a name with a literal value) in source code and configuration files of any language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from envbuild.util.credentials.heuristics import Suspicion, looks_chosen, name_suspicion

PROGRAMS = {".py", ".pyi", ".pyx", ".js", ".ts", ".c", ".cc", ".cpp", ".h", ".cu", ".rs", ".go", ".java", ".lua"}


class Setting(NamedTuple):
    name: str
    value: str
    position: int
    """The offset in the file at which the value starts."""


class _Form(NamedTuple):
    """One syntax for writing a setting, such as `NAME=VALUE`."""

    separator: bytes
    """The pattern for the text between the name and the value."""
    needs_before: bytes = b""
    """The pattern that must precede the name, unless it is an option. It rules out lists and prose."""
    is_fallback: bool = False
    """Whether the value is only a default. A plain word is then a development password, not a secret."""


_QUOTE = rb"""\\?["']"""  # escaped in a notebook
_QUOTES = rb"""[\\"']*+"""
_EQUALS = rb"[ \t]*+(?:: ?str ?)?(?::(?!-)|=)[ \t]*+"
_NEXT_LINE = rb"""(?:[ \t]*+#[^\n]{0,200}+)?+(?:\s|\\n",\s*+")*+"""  # a notebook has each line in a string
_NEXT_FIELD = rb"[ \t]*+(?:#[^\n]{0,200}+)?+,?\s*+" + _QUOTES

# The first form that matches counts. Patterns are matched against lowercase text.
_FORMS = {
    # NAME = ("VALUE") or NAME = \ with the string on the next line, but not a tuple
    "wrapped": _Form(_EQUALS + rb"(?:\(|\\(?=\s))" + _NEXT_LINE + rb"""(?=%b[^\s"']{1,500}+["'](?!,))""" % _QUOTE),
    # NAME: >- with VALUE alone on the next line
    "block": _Form(rb": ++[>|][-+]?\s++(?=\S{1,500}+[ \t]*+(?:[\r\n#]|\Z))"),
    # NAME: ${oc.env:OTHER,VALUE} and NAME=${OTHER:-VALUE}
    "interpolation": _Form(_EQUALS + _QUOTES + rb"\$\{(?:[\w.]++:\w++, *+|\w++:[-=])", is_fallback=True),
    # NAME = os.getenv("OTHER", "VALUE")
    "lookup": _Form(
        _EQUALS + rb"(?:os\.)?(?:getenv|environ\.get)\(\s*+%b\w++%b,\s*+(?:default=)?" % (_QUOTES, _QUOTES),
        is_fallback=True,
    ),
    # NAME=VALUE, NAME: VALUE
    "assignment": _Form(_EQUALS),
    # name: NAME, value: VALUE
    "field": _Form(
        _NEXT_FIELD + rb"value%b ?[:=][ \t]*+" % _QUOTES, needs_before=rb"(?:name|key)%b ?[:=][ \t\\\"']*\Z" % _QUOTES
    ),
    # <NAME>VALUE</NAME>
    "element": _Form(rb"(?: [^<>\n]{0,100}+)?>\s*+(?=[^\s<]{1,500}+\s*+</)", needs_before=rb"<(?:\w+:)?\Z"),
    # <name>NAME</name><value>VALUE</value>
    "property": _Form(rb"</name>\s*+<value>"),
    # ${NAME:-VALUE}, getenv("NAME") or "VALUE", add_argument("--NAME", default="VALUE")
    "default": _Form(rb":-|\) or |,[^()]{0,200}?\bdefault ?= ?", is_fallback=True),
    # getenv("NAME", "VALUE"), ${oc.env:NAME,VALUE}, ["--NAME", "VALUE"]
    "argument": _Form(
        rb",\s*+", needs_before=rb"(?:env|get|setdefault|pop|config)\(\s*\\?[\"']\Z|env:\Z", is_fallback=True
    ),
    # ENV NAME VALUE, --NAME VALUE
    "space": _Form(rb"[ \t]++", needs_before=rb"\b(?:env|setenv|setx|set(?: -\w+)*)[ \t]+\Z"),
}
_NAME_WORDS = (b"pass", b"pwd", b"secret", b"token", b"key", b"auth")
"""Words that a credential's name contains. Searching for these is much faster than checking every name."""
_AFTER_WORD = rb"""(?=[\w.-]{0,30}+(?P<name_end>)(?:%b\]?)?+(?:%b)(?P<quote>%b)?+(?P<value>[^\s"'\\]{1,500}+))""" % (
    _QUOTE,
    b"|".join(b"(?P<%b>%b)" % (name.encode(), form.separator) for name, form in _FORMS.items()),
    _QUOTE,
)
# value: VALUE, name: NAME
_VALUE_THEN_NAME = (
    rb"value[\\\"']*+ ?[:=][ \t\\\"']*+(?P<value>[^\s\"'\\,]{6,500}+)[\\\"']*+"
    + _NEXT_FIELD
    + rb"name[\\\"']*+ ?[:=][ \t\\\"']*+(?P<name>[\w.-]++)"
)
_PUBLIC_LINK = rb"(?:alt=media&|(?:badge|shields\.io|\.svg)[^\s\"']*[?&])\Z"
"""Matches the text before a token that is meant to be public: in a Firebase download link or a README's badge."""
_NOT_A_SETTING = rb"(?:(?<![\w.-])PASS: |\barn:[\w:/.-]*)\Z"
"""Matches text that only looks like a setting: a line of a test log, or part of an AWS resource name."""
_SHORTEST_VALUE = 6


def suggestive_settings(text: bytes, suffix: str) -> Iterator[Setting]:
    """Yield the settings whose name may be that of a credential. `suffix` is the file's, such as ".py"."""
    lowered = text.lower()
    for word in _NAME_WORDS:
        for found in re.finditer(word + _AFTER_WORD, lowered):
            if len(found["value"]) >= _SHORTEST_VALUE and (setting := _setting(found, text, suffix)):
                yield setting
    if suffix not in PROGRAMS:
        for found in re.finditer(_VALUE_THEN_NAME, text):
            yield Setting(found["name"].decode(), found["value"].decode(errors="replace"), found.start("value"))


def section_of(text: bytes, position: int) -> str:
    """Return the name of the mapping or section that encloses a position, in YAML, JSON, Python, TOML or INI."""
    *above, line = text[max(0, position - 2000) : position].decode(errors="replace").split("\n")
    if inline := re.search(r"""(?<![\w.-])([\w.-]++)["']? *[:=] *(?:\{|dict\()[^{}()]*\Z""", line):
        return inline[1]
    indent = len(line) - len(line.lstrip())
    for earlier in reversed(above):
        if header := re.fullmatch(r"\[+([\w. -]+)\]+\s*", earlier):
            return header[1]
        if (parent := re.match(r"""(\s*)[- "']*([\w.-]+)["']? *[:=]""", earlier)) and len(parent[1]) < indent:
            return parent[2]
    return ""


def _setting(found: re.Match[bytes], text: bytes, suffix: str) -> Setting | None:
    """Return the setting in a match of `_AFTER_WORD`, unless it is prose, a list or an expression."""
    end = found.end("name_end")
    name = re.split(rb"\\[nt]|[^\w.-]", text[max(0, found.start() - 60) : end])[-1].decode()
    if name_suspicion(name) is Suspicion.NONE and name.lower() != "pwd":
        return None
    before = found.string[max(0, end - len(name) - 200) : end - len(name)]
    if name == "token" and re.search(_PUBLIC_LINK, before):
        return None
    form = next(form for form in _FORMS if found[form])
    if re.search(_NOT_A_SETTING, before + text[end - len(name) : end + 2]):
        return None
    is_option = name.startswith("--")
    if not is_option and not re.search(_FORMS[form].needs_before, before):
        return None
    raw = text[found.start("value") : found.end("value")]
    if form in ("element", "property"):
        raw = raw.partition(b"<")[0]
    elif form == "interpolation":
        raw = raw.partition(b"}")[0]
    elif not found["quote"]:
        is_text = _takes_bare_values(name, suffix) or (found[form] == b"=" and _is_in_string(before))
        if not (is_text or (is_option and form in ("assignment", "space"))):
            return None
        raw = re.sub(rb"[;&]\w+=.*", b"", raw)  # the next setting of a connection string or a URL
        if b"{" in before and b"{" not in raw:
            raw = raw.rstrip(b"},")
    value = raw.decode(errors="replace")
    if _FORMS[form].is_fallback and not looks_chosen(value):
        return None
    is_odbc_password = name.lower() == "pwd" and before.endswith(b";")
    return Setting("password" if is_odbc_password else name, value, found.start("value"))


def _is_in_string(before: bytes) -> bool:
    """Return whether the code that precedes a name leaves a quotation open, or is part of a connection string."""
    line = before.rpartition(b"\n")[2]
    return bool(line.count(b'"') % 2 or line.count(b"'") % 2 or re.search(rb"\w=[^\s,]+[ ;]\Z", line))


def _takes_bare_values(name: str, suffix: str) -> bool:
    """Return whether an unquoted value is a string in this kind of file. In a notebook, it is only on shell lines."""
    return name.isupper() if suffix == ".ipynb" else suffix not in (*PROGRAMS, ".json", ".jsonl")
