"""Removes credentials from URLs in text before the text is printed or stored.

Passwords often contain an unescaped `@` or `/`, so a URL parser cannot tell where they end. If a URL is ambiguous, the
reading that hides more is used.
"""

import re

_OPTION = r"(?:--proxy|--(?:extra-)?index-url|--find-links)(?:=|\s+)"
_WORD = re.compile(rf"(?:{_OPTION})?\S+")

_PORT = r":\d+"
_ANY_HOST = rf"(?:[\w.-]*+|\[[\da-fA-F:.]++\])(?:{_PORT})?"
# Text that is clearly a host name. A git branch or a part of a password rarely looks like this.
_CLEAR_HOST = rf"(?:(?:[\w-]++\.)++[a-zA-Z]{{2,}}+|\d++(?:\.\d++){{3}}|localhost|\[[\da-fA-F:.]++\])(?:{_PORT})?"
_HOST_ENDS = r"""(?=[/?#"'`>]|[.,:;)\]]*+$)"""

_AFTER_SCHEME = re.compile(r"(?<=://)(?:(?!://)\S)+")
# `://me:two words@host.example/`. What could be a port is not taken for the first word of a password.
_LOGIN_WITH_SPACES = re.compile(
    rf"(?<=://)[\w.%+~@-]++:(?!\d++\W)[^\s/@]*+(?: ++[^\s/@]++){{1,8}}@(?={_CLEAR_HOST}{_HOST_ENDS}|{_CLEAR_HOST}\s)"
)
_SSH_USER = re.compile(r"[\w.-]+@[^@/]*+(?:/|$)")
_VCS = re.compile(r"\b(?:git|hg|svn|bzr)(?:\+\w+)?://")

_WORD_START = r"""(?<![^\s"'`=(\[,<])"""
_BARE_LOGIN = re.compile(rf"""{_WORD_START}(?!mailto:|(?:git\+)?git@|[A-Za-z]:\\)[\w.%+~@-]++:[^\s"`]*+""")
_BARE_TOKEN = re.compile(rf"{_WORD_START}(?!git@)[\w.%~-]++@(?={_CLEAR_HOST}/)")
_TOKEN_AFTER_OPTION = re.compile(rf"""^({_OPTION}["']?)[\w.%~-]++@""")
_DIGEST = re.compile(r"@sha(?:256|512):")

_QUERY = re.compile(r"""\?[^\s#"`<>]*+""")
_CONDA_TOKEN = re.compile(r"""/t/(?:[^/\s]++(?=/(?!\d+\b(?![-\w])))|[\w-]++(?=["'`#]|[.,:;)\]]*+$))""")
# Cloudsmith and Gemfury take a token as the first part of a path. Both also take it as a password.
_CLOUDSMITH_TOKEN = re.compile(r"(?<=\bdl\.cloudsmith\.io/)(?!(?:public|basic|signed)/)[\w-]{12,}+(?=/)")
_GEMFURY_TOKEN = re.compile(r"(?<=\.fury\.io/)(?=[\w-]*[A-Z])[\w-]{16,}+/(?=\w)")
_SORTED_BY_LETTER = re.compile(r"/(?:packages|pool)/(?:[\w.-]++/){1,2}t/t")


def redact(text: str, *, mask: str = "") -> str:
    """Return `text` with the credentials, query strings and known tokens removed from its URLs.

    The remaining URL still works for a user with credentials in ~/.netrc, so it can be stored. For text that is only
    displayed, `mask` is inserted where credentials followed `://`.
    """
    text = _LOGIN_WITH_SPACES.sub(lambda login: login[0].replace(" ", "%20"), text)
    return _WORD.sub(lambda word: _redact_word(word[0], mask), text)


def _redact_word(word: str, mask: str) -> str:
    cleaned = _without_secrets(word, mask)
    if cleaned == word or _without_secrets(cleaned, mask) == cleaned:
        return cleaned
    return "***"  # removing one secret uncovered another, so hide the whole word


def _without_secrets(word: str, mask: str) -> str:
    if "@" in word:
        word = _without_logins(word, mask)
    if "/" in word:
        word = _without_conda_token(_without_query(word))
        word = _GEMFURY_TOKEN.sub("", _CLOUDSMITH_TOKEN.sub("basic", word))
    return word


def _without_logins(word: str, mask: str) -> str:
    has_revision = bool(_VCS.search(word))

    def after_scheme(match: re.Match[str]) -> str:
        if word.endswith("ssh://", 0, match.start()) and _SSH_USER.match(match[0]):
            return match[0]
        start = _host_start(match[0], has_revision=has_revision)
        return mask + match[0][start:] if start else match[0]

    head, separator, tail = _AFTER_SCHEME.sub(after_scheme, word).partition("://")
    if not separator:
        head = _BARE_LOGIN.sub(_without_bare_login, head)
        head = _TOKEN_AFTER_OPTION.sub(r"\1", _BARE_TOKEN.sub("", head))
    return head + separator + tail


def _host_start(address: str, *, has_revision: bool) -> int:
    """Return where the host starts in the text after `://`. With `has_revision`, a last `@` may name a branch."""
    before_path = _ends_of(rf"@(?={_CLEAR_HOST}/)", address)
    address = _DIGEST.split(address)[0]
    if plain := re.match(_ANY_HOST + _HOST_ENDS, address):
        # `me:123/abc@host.example/` starts like a host and a port.
        may_be_login = ":" in plain[0] and not re.fullmatch(_CLEAR_HOST, plain[0])
        return before_path[-1] if may_be_login and before_path else 0
    candidates = _ends_of(rf"@(?={_ANY_HOST}{_HOST_ENDS})", address) or _ends_of("@", address)
    if not candidates:
        return 0
    has_password = ":" in address[: candidates[0]]
    if not has_password:
        return candidates[0]
    if before_path:
        return before_path[-1]
    return candidates[0] if has_revision else candidates[-1]


def _without_bare_login(match: re.Match[str]) -> str:
    """Remove the credentials from `me:password@host`. Leave `image:tag@sha256:...` and `github:team/repo@main`."""
    address = _DIGEST.split(match[0])[0]
    start = max(_ends_of(rf"@(?={_ANY_HOST}{_HOST_ENDS})", address), default=0)
    login, rest = address[:start], address[start:]
    is_after_option = match.string.startswith("--")
    is_clear = re.match(rf"{_CLEAR_HOST}|[\w-]+(?:{_PORT}|/)", rest)
    is_likely = "/" not in login and re.match(r"[a-z]", rest)
    return match[0][start:] if ":" in login and (is_after_option or is_clear or is_likely) else match[0]


def _ends_of(pattern: str, text: str) -> list[int]:
    return [match.end() for match in re.finditer(pattern, text)]


def _without_query(word: str) -> str:
    before, slash, path = word.partition("/")
    if "://" not in word and "=" not in path.partition("?")[2]:  # "and/or?", or a shell pattern
        return word
    return before + slash + _QUERY.sub(_closing_punctuation, path)


def _closing_punctuation(query: re.Match[str]) -> str:
    """Return the punctuation at the end of a query string, which belongs to the surrounding text and not the URL."""
    return query[0][len(query[0].rstrip("'.,:;)]?")) :]


def _without_conda_token(word: str) -> str:
    """Remove conda's `/t/TOKEN` from a URL, unless it is a git repository, a forum thread or a package directory."""
    has_host = "://" in word or re.search(rf"{_WORD_START}{_CLEAR_HOST}/", word)
    if not has_host or "file://" in word or _VCS.search(word) or _SORTED_BY_LETTER.search(word):
        return word
    return _CONDA_TOKEN.sub("", word)
