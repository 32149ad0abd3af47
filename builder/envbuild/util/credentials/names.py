"""What the name of a variable, option or setting says about its value."""

import re
from enum import Enum, auto

from envbuild.util.credentials.values import looks_chosen, looks_random


class Suspicion(Enum):
    """How strongly a name suggests a credential."""

    NONE = auto()
    """Such as BATCH_SIZE, PAD_TOKEN or HF_TOKEN_PATH."""
    WEAK = auto()
    """Such as GROUP_KEY or server.key, where only the value can tell."""
    STRONG = auto()
    """Such as HF_TOKEN or secrets.yaml."""
    CERTAIN = auto()
    """Such as DB_PASSWORD or id_rsa."""


_PASSWORD_WORDS = {"pass", "pwd", "pw"}
_SECRET_WORD = r"\w*(?:password|passwd|passphrase|apikey|accesskey|authtoken|secretkey)|secret|credentials?"
SERVICES = {
    *("api", "hf", "huggingface", "wandb", "comet", "neptune", "kaggle", "openai", "anthropic", "aws", "azure"),
    *("github", "gitlab", "pypi", "npm", "slack", "vault", "jupyter", "clearml", "roboflow", "cohere", "openrouter"),
}
"""A key that stands in a file or section with one of these names is a credential."""
_OWNERS = {
    *SERVICES,
    *("access", "auth", "bearer", "bot", "refresh", "session", "private", "license", "signing", "encryption"),
    *("hub", "gh", "git", "ci", "tracking", "account"),
}
"""After one of these, `token` and `key` mean a credential."""
_SPECIAL_TOKENS = {"bos", "eos", "eot", "pad", "unk", "sep", "cls", "mask", "start", "end", "stop", "special"}
ORDINARY_WORDS = {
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
    """Return CERTAIN for a password's name, STRONG for a token's, and WEAK if only the value can tell."""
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
    if (
        suspicion is Suspicion.WEAK and words_of(name)[-1] == "token"
    ):  # a model's own tokens are short or say their name
        return len(value) > 4 and value.lower() not in (*words_of(name), *_SPECIAL_TOKENS) and not value.isdigit()
    if suspicion is Suspicion.WEAK:
        return looks_chosen(value) and (value.isalnum() or looks_random(value))
    return suspicion is Suspicion.CERTAIN or value.lower() not in _SPECIAL_TOKENS
