"""Recognizing credentials: by a file's name, by a variable's name, in a command, and in a file's content.

Nothing here returns a credential's value, so no message can repeat one. Patterns are compiled on first use, since
most commands need few of them.
"""

import codecs
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

from builder.redact import redact

ALLOW_COMMENT = "pragma: allowlist secret"
"""Marks a line as safe to ship. It is detect-secrets' comment, and gitleaks' is accepted too."""


class Suspicion(Enum):
    """How strongly a name suggests a credential."""

    NONE = auto()
    WEAK = auto()
    STRONG = auto()
    CERTAIN = auto()


class Finding(NamedTuple):
    line: int
    kind: str
    """Such as "a Hugging Face token"."""


def is_allowed(name: str, allowed: Collection[str]) -> bool:
    """Return whether the user's `allow-secret` covers a variable, an option, or a path from the project's directory."""
    patterns = (posixpath.normpath(pattern.replace("\\", "/")).removeprefix("--") for pattern in allowed)
    return any(name == pattern or fnmatchcase(name, pattern) or name.startswith(f"{pattern}/") for pattern in patterns)


# Names of variables and options

_PASSWORD_WORDS = {"pass", "pwd", "pw"}
_SECRET_WORD = r"\w*(?:password|passwd|passphrase|apikey|accesskey|authtoken|secretkey)|secret|credentials?"
_OWNERS = {
    *("api", "access", "auth", "bearer", "bot", "refresh", "session", "private", "license", "signing", "encryption"),
    *("hf", "hub", "huggingface", "wandb", "comet", "neptune", "kaggle", "openai", "anthropic", "aws", "azure"),
    *("github", "gh", "gitlab", "git", "ci", "pypi", "npm", "slack", "vault", "jupyter", "tracking", "account"),
}
"""After one of these, `token` and `key` mean a credential."""
_SPECIAL_TOKENS = {"bos", "eos", "eot", "pad", "unk", "sep", "cls", "mask", "start", "end", "stop", "special"}
_ORDINARY = {
    *_SPECIAL_TOKENS,
    *("max", "min", "num", "per", "next", "first", "second", "last", "single", "multi", "two", "low", "high", "band"),
    *("forward", "backward", "image", "video", "audio", "placeholder", "instance", "class", "sort", "metric", "label"),
    *("cache", "text", "input", "output", "target", "state", "model", "data", "s3", "primary", "public", "pub"),
}
"""After one of these, `token`, `key` and `pass` have their everyday meaning."""
_DESCRIPTIONS = {
    *("file", "filename", "path", "dir", "name", "id", "ids", "url", "uri", "endpoint", "type", "header", "env", "var"),
    *("len", "length", "size", "count", "limit", "ttl", "timeout", "field", "pattern", "prefix", "hash", "arn", "ref"),
    *("stdin", "prompt", "helper", "provider", "backend", "mode", "method", "format", "version", "column", "col"),
}
"""A name that ends with one of these describes a credential and does not hold it."""
_NO_VALUE = r"(?i)|\d{1,3}|true|false|yes|no|on|off|null|none|\$[\w{(].*|[`<\[{].*|%\w+%|%\(.*|(~|\.\.?)?/[\w./-]*"


def variable_is_secret(name: str, value: str) -> bool:
    """Return whether a variable or an option holds a credential, judged by its name and its value."""
    return _is_secret_setting(name, value) or _is_secret_text(value)


def secrets_in_command(argv: Sequence[str]) -> list[str]:
    """Return the name of each option or variable of a command that holds a credential, also inside `sh -c '...'`.

    A credential that has no name, such as a password in a URL, is listed as `command`.
    """
    line = " ".join(argv)
    settings = re.finditer(r"""(?<![^\s;&("'])(?:(--[\w.-]++)[= ] *+|\+*+([\w.-]++)=)(?=["']?+([^\s"';&]*+))""", line)
    named = [(found[1] or found[2], found[3]) for found in settings if not found[3].startswith("--")]
    names = [name.lstrip("-") for name, value in named if variable_is_secret(name, value)]
    rest = line
    for name, value in named:
        rest = rest.replace(value, "") if name.lstrip("-") in names else rest
    return [*names, "command"] if _is_secret_text(rest) else names


def _is_secret_text(text: str) -> bool:
    return any(redact(word) != word for word in (text, *text.split())) or bool(scan(text.encode(errors="replace")))


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _name_suspicion(name: str) -> Suspicion:
    """Return CERTAIN for a password's name, STRONG for a token's, and WEAK if only the value can tell."""
    words = _words(name)
    if not words or words[-1] in _DESCRIPTIONS:
        return Suspicion.NONE
    found = Suspicion.NONE
    for before, word in zip(["", *words], words, strict=False):
        if re.fullmatch(_SECRET_WORD, word):
            return Suspicion.CERTAIN
        if before in _ORDINARY:
            continue
        if word in _PASSWORD_WORDS and word == words[-1] and (before or word != "pwd"):
            return Suspicion.CERTAIN
        if (word in ("token", "key", "pat") and before in _OWNERS) or words == ["token"]:
            return Suspicion.STRONG
        if word in ("token", "key", "auth") and word == words[-1]:
            found = Suspicion.WEAK
    return found


def _is_secret_setting(name: str, value: str) -> bool:
    suspicion = _name_suspicion(name)
    if suspicion is Suspicion.NONE or (re.fullmatch(_NO_VALUE, value) and not re.fullmatch(r"/[\w/]{39}", value)):
        return False
    if suspicion is Suspicion.WEAK and _words(name)[-1] == "token":  # a model's own tokens are short or say their name
        return len(value) > 4 and value.lower() not in (*_words(name), *_SPECIAL_TOKENS) and not value.isdigit()
    if suspicion is Suspicion.WEAK:
        return _looks_chosen(value) and (value.isalnum() or _looks_random(value))
    return suspicion is Suspicion.CERTAIN or value.lower() not in _SPECIAL_TOKENS


def _looks_chosen(value: str) -> bool:
    """Return whether a value could be a password: one word that has letters as well as digits or symbols."""
    return bool(re.fullmatch(r"(?=.*[A-Za-z])(?=.*[\d!@#%^&*])[!-~]{6,}", value)) or _looks_random(value)


def _looks_random(value: str) -> bool:
    """Return whether a value looks generated: a UUID, or a long run that often switches between kinds of character."""
    if re.fullmatch(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", value):
        return True
    runs = re.findall(r"[A-Za-z\d+/]{12,}", value[:500])
    return len(value) >= 16 and any(len(re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", run)) * 4 > len(run) for run in runs)


# Names of files

_COPY_SUFFIX = r" ?\(\d+\)| copy( \d+)?| - Copy|(~|\.(bak|backup|old|orig|save))$"
"""What browsers, file managers and editors add to the name of a second copy."""
_CREDENTIAL_FILE = (
    r"id_(rsa|dsa|ecdsa|ed25519)([-_][\w-]+)?|[._]?netrc|rclone\.conf|kaggle\.json|client_secret.*\.json"
    r"|(.*[-_.])?kubeconfig(\.ya?ml)?|.*_accesskeys\.csv|env\.(local|prod(uction)?)"
    r"|\.env(rc|\.(?!example|sample|template|dist).*)?"
    r"|\.(ssh|aws|azure|kube|docker|gnupg|kaggle|pypirc|npmrc|pgpass|s3cfg|boto|htpasswd|git-credentials|my\.cnf)"
)
_SECRET_STEM = r"credentials?|secrets?|token|passwords?|service[-_]account|api[-_.]?keys?"


def file_suspicion(name: str) -> Suspicion:
    """Return how strongly the name of a file or directory suggests that it holds credentials."""
    name = re.sub(_COPY_SUFFIX, "", name).lower()
    if re.fullmatch(_CREDENTIAL_FILE, name):
        return Suspicion.CERTAIN
    if found := re.fullmatch(rf"(?:(.*)[-_.])?({_SECRET_STEM})(\.(json|ya?ml|toml|txt|ini|cfg))?", name):
        is_vocabulary = found[2] == "token" and not _ORDINARY.isdisjoint(_words(found[1] or ""))
        return Suspicion.NONE if is_vocabulary else Suspicion.STRONG
    if re.fullmatch(r".*\.(p12|pfx|jks|keystore|env|token)|.*_credentials\.csv", name):
        return Suspicion.STRONG
    return Suspicion.WEAK if name.endswith((".pem", ".key")) else Suspicion.NONE


def is_certificate(start: bytes) -> bool:
    """Return whether a file starts with PEM blocks that are all public."""
    labels = re.findall(rb"-----BEGIN ([A-Z\d ]+)-----", _as_ascii(start))
    return bool(labels) and not any(b"PRIVATE" in label for label in labels)


def file_is_secret(name: str, start: bytes, *, suspicion: Suspicion) -> bool:
    """Return whether the start of a file confirms what its name suggests. A private key needs no suggestive name."""
    text = _as_ascii(start)
    if any(re.search(pattern, text) for pattern in _PRIVATE_KEYS):
        return True
    if suspicion is Suspicion.NONE or is_certificate(start):
        return False
    is_binary = b"\0" in text or b"\xef\xbf\xbd" in text.decode(errors="replace").encode()
    if is_binary:  # a raw key is short, and a key in DER or a keystore has a known first byte
        return len(start) <= 256 or start[0] in b"\x30\xfe"
    if scan(text, name):
        return True
    content = text.decode().strip()
    settings = re.findall(r"""(?<![\w.-])([\w.-]++)["']?+ *+[:=] *+["']?+([^\s"',]++)""", content)
    is_one_secret = _looks_chosen(content) and (suspicion is not Suspicion.WEAK or _looks_random(content))
    return is_one_secret or any(_is_secret_setting(key, value) or _looks_random(value) for key, value in settings)


# Content of files

_PRIVATE_KEYS = (
    rb"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s\"',]|\\+[rn])+(?:[A-Za-z0-9+/]{40}|[\w-]+: )",
    rb"PuTTY-User-Key-File-\d: \S+\s+Encryption: ",
)
_ISSUED = (
    ("a Hugging Face token", rb"hf_", rb"[A-Za-z\d]{30,40}"),
    ("a Hugging Face token", rb"api_org_", rb"[A-Za-z]{34}"),
    ("a GitHub token", rb"gh", rb"[pousr]_[A-Za-z\d]{30,}"),
    ("a GitHub token", rb"github_pat_", rb"\w{30,}"),
    ("a GitLab token", rb"gl", rb"(?:pat|dt|rt|ptt)-[\w-]{20,}"),
    ("an AWS access key", rb"AKIA", rb"[A-Z\d]{16}"),
    ("an AWS access key", rb"ASIA", rb"[A-Z\d]{16}"),
    ("an API key", rb"sk-", rb"(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z\d]{32,})"),
    ("a Google API key", rb"AIza", rb"[\w-]{35}"),
    ("a Google access token", rb"ya29\.", rb"[\w.-]{50,}"),
    ("a Google client secret", rb"GOCSPX-", rb"[\w-]{28}"),
    ("an Azure storage key", rb"AccountKey=", rb"[A-Za-z\d+/]{86}=="),
    ("a Slack token", rb"xox", rb"[abprs]-\d{8,}-[\w-]{16,}"),
    ("a Slack webhook", rb"hooks\.slack\.com/services/", rb"T\w+/B\w+/\w{20,}"),
    ("a PyPI token", rb"pypi-AgE", rb"[\w-]{50,}"),
    ("an npm token", rb"npm_", rb"[A-Za-z\d]{36}"),
    ("a Docker Hub token", rb"dckr_pat_", rb"[\w-]{24,}"),
    ("an NVIDIA API key", rb"nvapi-", rb"[\w-]{60,}"),
    ("a Weights & Biases key", rb"wandb_v1_", rb"\w{40,}"),
    ("a Databricks token", rb"dapi", rb"[a-f\d]{32}"),
    ("a Stripe key", rb"sk_live_", rb"[A-Za-z\d]{24,}"),
    ("a Groq key", rb"gsk_", rb"[A-Za-z\d]{48,}"),
    ("a Replicate token", rb"r8_", rb"[A-Za-z\d]{37}"),
)
"""Tokens that their issuers give a prefix. A pattern that starts with plain text is searched many times faster."""
_QUOTE = rb"""\\?["']"""
_VALUE = rb"""(?P<value>[^\s"'\\]{1,500}+)"""
_IN_CONTEXT = (
    ("a password in a URL", rb"""://(?P<user>[^\s/:"'\\]{0,100}+):(?P<value>[^\s/"'\\<>]{3,300})@[\w\[$]"""),
    ("a token in a URL", rb"://(?<!ssh://)(?P<random>[\w-]{20,300}+):?@\w"),
    ("a token in a URL", rb"/t/(?P<random>\w\w-[\da-f-]{36})/"),
    ("a netrc password", rb"login\s++(?P<user>\S++)\s++password[ \t]++" + _VALUE + rb"(?=[ \t]*+(?:[\r\n\"'\\>]|\Z))"),
    ("an authorization header", rb"Bearer (?P<random>[\w.+/=-]{20,}+)"),
    ("an authorization header", rb"Authorization\W{1,6}(?:Basic|[Tt]oken) (?P<random>[\w.+/=-]{16,}+)"),
    ("a Weights & Biases key", rb"wandb[. ]login[^\n]{1,30}?(?P<random>\b[\da-f]{40}\b)"),
    ("a password in a command", rb"curl [^\n]{0,200}?(?:-u|--user) ++[\"']?(?P<user>[^\s:]++):" + _VALUE),
    ("a private key", rb"client-key-data: *+(?P<random>[\w+/]{20,}+)"),
)
_SETTING_WORDS = (b"pass", b"pwd", b"secret", b"token", b"key", b"auth")
_FIELD_GAP = rb"[ \t]*+(?:#[^\n]*+)?+,?\s*+[\\\"']*+"
_SEPARATORS = {
    "assignment": rb"[ \t]*+(?:: ?str ?)?(?::(?!-)|=)[ \t]*+",
    "field": _FIELD_GAP + rb"value[\\\"']*+ ?[:=][ \t]*+",
    "default": rb":-|\) or |,[^()]{0,200}?\bdefault ?= ?",
    "argument": rb",\s*+",
    "space": rb"[ \t]++",
}
"""What may stand between the name of a setting and its value."""
_SETTING_REST = rb"[\w.-]{0,30}+(?P<end>)(?:%b\]?)?+(?:%b)(?P<quote>%b)?+(?=%b)" % (
    _QUOTE,
    b"|".join(b"(?P<%b>%b)" % (form.encode(), pattern) for form, pattern in _SEPARATORS.items()),
    _QUOTE,
    _VALUE,
)
_NEEDED_BEFORE = {
    "field": rb"(?:name|key)[\\\"']* ?[:=][ \t\\\"']*\Z",
    "argument": rb"(?:env|get|setdefault|pop|config)\(\s*\\?[\"']\Z|env:\Z",
    "space": rb"\b(?:env|setenv|setx|set(?: -\w+)*)[ \t]+\Z",
}
"""These separators also occur in lists and prose, so they count only after this text, or after an option."""
_VALUE_THEN_NAME = (
    rb"value[\\\"']*+ ?[:=][ \t\\\"']*+(?P<value>[^\s\"'\\,]{6,500}+)[\\\"']*+"
    + _FIELD_GAP
    + rb"name[\\\"']*+ ?[:=][ \t\\\"']*+(?P<name>[\w.-]++)"
)
_PUBLIC_LINK = rb"(?:alt=media&|(?:badge|shields\.io|\.svg)[^\s\"']*[?&])\Z"
"""What precedes the token of a Firebase download link or a README's badge, which are made to be published."""
_TEMPLATE = (
    r"^[$`\[(<]|\$[{(]|\$(?-i:[A-Z_]{3})|<[\w-]+>|\{\{|\{[\w.-]*[}\[(:!]|^\{$"
    r"|^%(?![\da-f]{2})|^%[a-z_]+%$|%7B.*%7D|%3C.*%3E"
)
"""A variable or a format field. A password may have the same symbols, and in a URL it may start with an escape."""
_PLACEHOLDER = (
    rf"(?i){_TEMPLATE}"
    r"|x{4}|\*{3}|\.{3}|0{8}|example|your|change.?(me|it|this)|placeholder|dummy|fake"
    r"|redacted|replace|insert|_here|^(my|the|some|test)?[-_]?(pass(word|wd)?|pwd?|secret|token|key|x+|bar|test)$"
    r"|^(?-i:[A-Z]+\d?(_[A-Z]+\d?)+)$|environ|^tiger"  # scott:tiger is the login in databases' manuals
)
_PROGRAMS = {".py", ".pyi", ".pyx", ".js", ".ts", ".c", ".cc", ".cpp", ".h", ".cu", ".rs", ".go", ".java", ".lua"}
_SETTINGS_FILES = {"", ".sh", ".bash", ".env", ".ini", ".cfg", ".conf", ".yaml", ".yml", ".toml", ".sbatch", ".slurm"}
_CHUNK_BYTES = 16 * 2**20
_OVERLAP_BYTES = 4096


def scan_file(file: BinaryIO, name: str) -> list[Finding]:
    """Scan a file in overlapping chunks, since a model may be larger than memory."""
    found: dict[int, str] = {}
    lines_before, carried = 0, b""
    while chunk := file.read(_CHUNK_BYTES):
        content = carried + chunk
        found |= {lines_before + line: kind for line, kind in scan(content, name)}
        carried = content[-_OVERLAP_BYTES:]
        lines_before += content.count(b"\n") - carried.count(b"\n")
    return [Finding(*pair) for pair in found.items()]


def scan(content: bytes, name: str = "") -> list[Finding]:
    """Return the lines of a file that hold a credential. A binary file is searched only for keys and issued tokens."""
    text = _as_ascii(content)
    found = [*_issued_tokens(text)]
    if b"\0" not in text[:8000]:
        found += [*_credentials_in_context(text), *_secret_settings(text, PurePosixPath(name).suffix.lower())]
    kinds: dict[int, str] = {}
    line, counted = 1, 0
    for position, kind in sorted(found, key=lambda pair: pair[0]):
        line, counted = line + text.count(b"\n", counted, position), position
        rest = text[position : position + 2000].partition(b"\n")[0]
        if ALLOW_COMMENT.encode() not in rest and b"gitleaks:allow" not in rest:
            kinds.setdefault(line, kind)
    return [Finding(*pair) for pair in kinds.items()]


def _as_ascii(content: bytes) -> bytes:
    """Convert UTF-16, which PowerShell writes, so that the patterns match."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def _is_placeholder(value: bytes) -> bool:
    return bool(re.search(_PLACEHOLDER, value.decode(errors="replace")))


def _issued_tokens(text: bytes) -> Iterator[tuple[int, str]]:
    for pattern in _PRIVATE_KEYS:
        yield from ((found.start(), "a private key") for found in re.finditer(pattern, text))
    for kind, prefix, rest in _ISSUED:
        for found in re.finditer(prefix + rest + rb"(?![A-Za-z\d])", text):
            before = text[max(0, found.start() - 40) : found.start()]
            if re.search(rb"(?<!\\)[A-Za-z\d+]\Z", before) or re.search(rb"(?i)x{6}|0{10}|example|your", found[0]):
                continue
            # A signed URL shows the key's ID alone, and a protein sequence may start with the same letters.
            if kind == "an AWS access key" and (
                before.endswith((b"Credential=", b"AccessKeyId="))
                or (found[0].isalpha() and not re.search(rb"(?i)aws|key", before))
            ):
                continue
            yield found.start(), kind


def _credentials_in_context(text: bytes) -> Iterator[tuple[int, str]]:
    for kind, pattern in _IN_CONTEXT:
        for found in re.finditer(pattern, text):
            if "random" in found.re.groupindex:
                if _looks_random(found["random"].decode()) and not _is_placeholder(found["random"]):
                    yield found.start("random"), kind
            elif found["value"] != found["user"] and not _is_placeholder(found["value"]):
                yield found.start("value"), kind


def _secret_settings(text: bytes, suffix: str) -> Iterator[tuple[int, str]]:
    """Yield the settings whose name and value both suggest a credential."""
    for position, name, value in _settings(text, suffix):
        if not _is_placeholder(value) and _is_secret_literal(name, value, suffix):
            yield position, f"a secret value of {name.lstrip('-')}"


def _settings(text: bytes, suffix: str) -> Iterator[tuple[int, str, bytes]]:
    """Yield the position, name and literal value of each setting whose name has a suggestive word."""
    lowered = text.lower()
    for word in _SETTING_WORDS:
        for found in re.finditer(word + _SETTING_REST, lowered):
            if len(found["value"]) >= 6 and (setting := _setting(found, text, suffix)):
                yield found.start("value"), *setting
    if suffix not in _PROGRAMS:
        for found in re.finditer(_VALUE_THEN_NAME, text):
            yield found.start("value"), found["name"].decode(), found["value"]


def _setting(found: re.Match[bytes], text: bytes, suffix: str) -> tuple[str, bytes] | None:
    """Return the name and value in a match of `_SETTING_REST`, unless it is prose, a list or an expression."""
    end = found.end("end")
    name = re.split(rb"\\[nt]|[^\w.-]", text[max(0, found.start() - 60) : end])[-1].decode()
    if _name_suspicion(name) is Suspicion.NONE and name.lower() != "pwd":
        return None
    before = found.string[max(0, end - len(name) - 200) : end - len(name)]
    if name == "token" and re.search(_PUBLIC_LINK, before):
        return None
    form = next(form for form in _SEPARATORS if found[form])
    is_option = name.startswith("--")
    if form in _NEEDED_BEFORE and not is_option and not re.search(_NEEDED_BEFORE[form], before):
        return None
    value = text[found.start("value") : found.end("value")]
    if not found["quote"]:
        is_text = _takes_bare_values(name, suffix) or (found[form] == b"=" and _is_in_string(before))
        if not (is_text or (is_option and form in ("assignment", "space"))):
            return None
        value = re.sub(rb"[;&]\w+=.*", b"", value)
        if b"{" in before and b"{" not in value:
            value = value.rstrip(b"},")
    # A fallback such as "postgres" is for a developer's own machine.
    if form in ("default", "argument") and not _looks_chosen(value.decode(errors="replace")):
        return None
    return "password" if name.lower() == "pwd" and before.endswith(b";") else name, value  # ODBC's name for it


def _is_in_string(before: bytes) -> bool:
    """Return whether the code that precedes a name leaves a quotation open, or is part of a connection string."""
    line = before.rpartition(b"\n")[2]
    return bool(line.count(b'"') % 2 or line.count(b"'") % 2 or re.search(rb"\w=[^\s,]+[ ;]\Z", line))


def _takes_bare_values(name: str, suffix: str) -> bool:
    """Return whether a value with no quotes is text, and not a number or a variable. A notebook has shell lines."""
    return name.isupper() if suffix == ".ipynb" else suffix not in (*_PROGRAMS, ".json", ".jsonl")


def _is_secret_literal(name: str, raw: bytes, suffix: str) -> bool:
    """Files are full of defaults, examples and data, so a value must look more like a secret than in a command."""
    value = raw.decode(errors="replace").rstrip(",;")
    if re.search(r"[()\[\]]|://", value) or not _is_secret_setting(name, value):
        return False
    is_setting = suffix in _SETTINGS_FILES or name.isupper() or name.startswith("--")
    suspicion, words = _name_suspicion(name), _words(name)
    if suspicion is Suspicion.CERTAIN:
        if words[-1] == "pass" and not is_setting:  # such as a compiler's pass
            return _looks_random(value)
        is_plain_word = value.isalnum() and (
            name.isupper() or (suffix in _SETTINGS_FILES and words[-1] == "password" and name[0] != "-")
        )
        return _looks_chosen(value) or is_plain_word
    if words == ["token"]:  # datasets such as nuScenes call their record IDs tokens
        return _looks_random(value) and (is_setting or suffix in (*_PROGRAMS, ".ipynb"))
    return _looks_random(value) and (suspicion is Suspicion.STRONG or name.isupper())
