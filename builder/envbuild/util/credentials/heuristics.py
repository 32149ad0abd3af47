"""Judges whether a setting holds a credential, from what its value looks like and what its name suggests."""

import re
from enum import Enum, auto

_TEMPLATES = (
    r"^[$`\[(<]|\$[{(]|\$(?-i:[A-Z_]{3})",  # $TOKEN, a${b}, `cat a`
    r"<[\w-]+>",  # <token>
    r"\{\{|\{[\w.-]*[}\[(:!]|^\{$",  # {{ token }}, {token}
    r"^%(?![\da-f]{2})|^%[a-z_]+%$",  # %s and %TOKEN%, but not a URL's escape, with which a password may start
    r"%7B.*%7D|%3C.*%3E",  # {token} and <token> in a URL
)
_EXAMPLES = (
    r"x{4}|\*{3}|\.{3}|0{8}",
    r"example|your|change.?(me|it|this)|placeholder|dummy|fake|redacted|replace|insert|_here",
    r"^(my|the|some|test)?[-_]?(pass(word|wd)?|pwd?|secret|token|key|x+|bar|test)$",
    r"^(?-i:[A-Z]+\d?(_[A-Z]+\d?)+)$|environ",  # the name of a variable
    r"^tiger",  # scott:tiger is the login in databases' manuals
)
_WELL_KNOWN_DEFAULTS = (
    r"^(postgres(ql)?|mysql|mariadb|mongo(db)?|redis|rabbitmq|minio(admin)?|airflow|mlflow|grafana|elastic|neo4j"
    r"|admin|root|guest)(123)?$"
)
"""The default passwords of common services, and those that their guides use for development."""
_PLACEHOLDER = "(?i)" + "|".join((*_TEMPLATES, *_EXAMPLES, _WELL_KNOWN_DEFAULTS))


def is_placeholder(value: str) -> bool:
    """Return whether a value in a file is a variable, an example or a well-known default, and so is no secret."""
    return bool(re.search(_PLACEHOLDER, value))


def looks_chosen(value: str) -> bool:
    """Return whether a value could be a password: one word that has letters as well as digits or symbols."""
    return bool(re.fullmatch(r"(?=.*[A-Za-z])(?=.*[\d!@#%^&*])[!-~]{6,}", value)) or looks_random(value)


def looks_random(value: str) -> bool:
    """Return whether a value looks generated: a UUID, or a long run that often switches between kinds of character."""
    if re.fullmatch(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", value):
        return True
    runs = re.findall(r"[A-Za-z\d+/]{12,}", value[:500])
    return len(value) >= 16 and any(len(re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", run)) * 4 > len(run) for run in runs)


class Suspicion(Enum):
    """How strongly a name suggests a credential."""

    NONE = auto()
    """The name is harmless, like BATCH_SIZE, PAD_TOKEN or HF_TOKEN_PATH."""
    WEAK = auto()
    """The name is ambiguous, like GROUP_KEY or server.key, so the value decides."""
    STRONG = auto()
    """The name is probably a credential's, like HF_TOKEN or secrets.yaml."""
    CERTAIN = auto()
    """The name is certainly a credential's, like DB_PASSWORD or id_rsa."""


_PASSWORD_WORDS = {"pass", "pwd", "pw"}
_SECRET_WORD = r"\w*(?:password|passwd|passphrase|apikey|accesskey|authtoken|secretkey)|secret|credentials?"
SERVICES = {
    *("api", "hf", "huggingface", "wandb", "comet", "neptune", "kaggle", "openai", "anthropic", "aws", "azure"),
    *("github", "gitlab", "pypi", "npm", "slack", "vault", "jupyter", "clearml", "roboflow", "cohere", "openrouter"),
}
"""Names of services. A `key` in a file or section with one of these names is a credential."""
_OWNERS = {
    *SERVICES,
    *("access", "auth", "bearer", "bot", "refresh", "session", "private", "license", "signing", "encryption"),
    *("hub", "gh", "git", "ci", "tracking", "account"),
}
"""Words after which `token` and `key` mean a credential, as in ACCESS_TOKEN."""
_SPECIAL_TOKENS = {"bos", "eos", "eot", "pad", "unk", "sep", "cls", "mask", "start", "end", "stop", "special"}
ORDINARY_WORDS = {
    *_SPECIAL_TOKENS,
    *("max", "min", "num", "per", "next", "first", "second", "last", "single", "multi", "two", "low", "high", "band"),
    *("forward", "backward", "image", "video", "audio", "placeholder", "instance", "class", "sort", "metric", "label"),
    *("cache", "text", "input", "output", "target", "state", "model", "data", "s3", "primary", "public", "pub"),
}
"""Words after which `token`, `key` and `pass` do not mean a credential, as in SORT_KEY."""
_DESCRIPTIONS = {
    *("file", "filename", "path", "dir", "name", "id", "ids", "url", "uri", "endpoint", "type", "header", "env", "var"),
    *("len", "length", "size", "count", "limit", "ttl", "timeout", "field", "pattern", "prefix", "hash", "arn", "ref"),
    *("stdin", "prompt", "helper", "provider", "backend", "mode", "method", "format", "version", "column", "col"),
}
"""A name that ends with one of these words, as TOKEN_FILE does, describes a credential and does not hold it."""
_NO_VALUE = (
    r"(?i)|\d{1,3}|true|false|yes|no|on|off|null|none"  # nothing, or a switch
    r"|\$[\w{(].*|[`<\[{].*|%\w+%|%\(.*"  # a reference to a variable
    r"|(~|\.\.?)?/[\w./-]*"  # a path
)
_AWS_SECRET_LIKE_A_PATH = r"/[\w/]{39}"


def words_of(name: str) -> list[str]:
    """Split a name such as `DB_PASS` or `dbPass` into lowercase words."""
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def name_suspicion(name: str) -> Suspicion:
    """Return how strongly the name of a variable, option or setting suggests a credential."""
    words = words_of(name)
    if not words or words[-1] in _DESCRIPTIONS:
        return Suspicion.NONE
    found = Suspicion.NONE
    for before, word in zip(["", *words], words, strict=False):
        if re.fullmatch(_SECRET_WORD, word):
            return Suspicion.CERTAIN
        if before in ORDINARY_WORDS:
            continue
        if word in _PASSWORD_WORDS and word == words[-1] and (before or word != "pwd"):
            return Suspicion.CERTAIN
        if (word in ("token", "key", "pat") and before in _OWNERS) or words == ["token"]:
            return Suspicion.STRONG
        if word in ("token", "key", "auth") and word == words[-1]:
            found = Suspicion.WEAK
    return found


def is_secret_setting(name: str, value: str) -> bool:
    """Return whether a name suggests a credential, and its value could be one."""
    suspicion = name_suspicion(name)
    if suspicion is Suspicion.NONE or (
        re.fullmatch(_NO_VALUE, value) and not re.fullmatch(_AWS_SECRET_LIKE_A_PATH, value)
    ):
        return False
    if suspicion is Suspicion.WEAK and words_of(name)[-1] == "token":
        # A language model's special tokens are short, or repeat their name.
        return len(value) > 4 and value.lower() not in (*words_of(name), *_SPECIAL_TOKENS) and not value.isdigit()
    if suspicion is Suspicion.WEAK:
        return looks_chosen(value) and (value.isalnum() or looks_random(value))
    return suspicion is Suspicion.CERTAIN or value.lower() not in _SPECIAL_TOKENS
