"""What a value looks like: a password, a generated key, or a placeholder."""

import re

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
"""The passwords that services come with, or that their guides set for development."""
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
