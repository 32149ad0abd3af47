"""Credentials that the text around them gives away, such as a password in a URL or after `docker login -p`."""

import re
from collections.abc import Callable, Iterator

from envbuild.util.credentials.values import is_placeholder, looks_chosen, looks_random

_PASSWORD = rb"""(?P<password>[^\s"'\\]{1,500}+)"""
_QUOTE = rb"""\\?["']"""  # escaped in a notebook
_OPTIONS = rb"(?:[^\n|;&]|(?<=\\)\n|(?<=\\\r)\n){0,200}?(?<=\s)"  # up to an option of the same command
_USER_AND_PASSWORD = rb"""\(\s*+[\\"']*+(?P<user>[^\s,()"'\\]{1,100}+)[\\"']*+,\s*+%b%b%b,?\s*+\)""" % (
    _QUOTE,
    _PASSWORD,
    _QUOTE,
)
_LOGIN_TOOLS = (b"docker", b"podman", b"nerdctl", b"buildah", b"skopeo", b"oras", b"registry", b"az", b"acr", b"oc")
_LOGIN = rb"login(?:%b)" % b"|".join(rb"(?<=\b%b login)" % tool for tool in _LOGIN_TOOLS)

# Each pattern starts with plain text, which is searched many times faster. Its group says what the value must be:
# `password` is anything but the `user`, `chosen` must look like a password, and `random` must look generated.
_RULES = (
    # https://USER:PASSWORD@host
    ("a password in a URL", rb"""://(?P<user>[^\s/:"'\\]{0,100}+):(?P<password>[^\s/"'\\<>]{3,300})@[\w\[$]"""),
    # https://TOKEN@host
    ("a token in a URL", rb"://(?<!ssh://)(?P<random>[\w-]{20,300}+):?@\w"),
    # https://conda.example/t/TOKEN/channel
    ("a token in a URL", rb"/t/(?P<random>\w\w-[\da-f-]{36})/"),
    # https://host/container?sv=2022-11-02&sig=SIGNATURE
    ("an Azure SAS token", rb"sig=(?<=[?&;]sig=)(?P<password>(?:[A-Za-z\d+/]|%2[BbFf]){43})(?:%3[Dd]|=)"),
    # login USER password PASSWORD
    ("a netrc password", rb"login\s++(?P<user>\S++)\s++password[ \t]++%b(?=[ \t]*+(?:[\r\n\"'\\>]|\Z))" % _PASSWORD),
    ("an authorization header", rb"Bearer (?P<random>[\w.+/=-]{20,}+)"),
    ("an authorization header", rb"Authorization\W{1,6}(?:Basic|[Tt]oken) (?P<random>[\w.+/=-]{16,}+)"),
    # wandb login KEY, wandb.login(key=KEY)
    ("a Weights & Biases key", rb"wandb[. ]login[^\n]{1,30}?(?P<random>\b[\da-f]{40}\b)"),
    # auth=(USER, "PASSWORD"), HTTPBasicAuth(USER, "PASSWORD")
    ("a password in a call", rb"uth(?<=[Aa]uth)(?: ?= ?)?" + _USER_AND_PASSWORD),
    # smtp.login(USER, "PASSWORD")
    ("a password in a call", rb"\.login" + _USER_AND_PASSWORD.replace(b"<password>", b"<chosen>")),
    # curl -u USER:PASSWORD
    ("a password in a command", rb"curl [^\n]{0,200}?(?:-u|--user) ++[\"']?(?P<user>[^\s:]++):" + _PASSWORD),
    # docker login -p PASSWORD
    ("a password in a command", rb"%b%b-p[ =]++(?:%b)?%b" % (_LOGIN, _OPTIONS, _QUOTE, _PASSWORD)),
    # sshpass -p PASSWORD
    ("a password in a command", rb"sshpass ++-p *+(?:%b)?%b" % (_QUOTE, _PASSWORD)),
    # mysql -pPASSWORD
    ("a password in a command", rb"mysql(?:dump|admin)? %b-p(?:%b)?(?P<chosen>[^\s\"'\\]++)" % (_OPTIONS, _QUOTE)),
    # a kubeconfig's key
    ("a private key", rb"client-key-data: *+(?P<random>[\w+/]{20,}+)"),
)
_VALUE_TESTS: dict[str, Callable[[str], bool]] = {"password": bool, "chosen": looks_chosen, "random": looks_random}


def credentials_in_context(text: bytes) -> Iterator[tuple[int, str]]:
    """Yield the position and kind of each value that a rule matches."""
    for kind, pattern in _RULES:
        for found in re.finditer(pattern, text):
            groups = found.groupdict()
            (group,) = groups.keys() & _VALUE_TESTS.keys()
            value = groups[group].decode(errors="replace")
            if groups[group] != groups.get("user") and _VALUE_TESTS[group](value) and not is_placeholder(value):
                yield found.start(group), kind
