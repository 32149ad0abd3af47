"""Finds credentials by pattern: private keys, tokens with a known prefix, and passwords in URLs and commands."""

import re
from collections.abc import Callable, Iterator

from envbuild.util.credentials.heuristics import is_placeholder, looks_chosen, looks_random

PRIVATE_KEYS = (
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
"""The description, prefix and remainder of each known token. A literal prefix makes the search many times faster."""


def issued_tokens(text: bytes) -> Iterator[tuple[int, str]]:
    """Yield the position and kind of each private key, and of each token with a known service's prefix."""
    for pattern in PRIVATE_KEYS:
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

# Each pattern starts with literal text, which makes the search many times faster. The group's name selects the test:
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
    """Yield the position and kind of each credential that the surrounding text identifies, such as a URL's password."""
    for kind, pattern in _RULES:
        for found in re.finditer(pattern, text):
            groups = found.groupdict()
            (group,) = groups.keys() & _VALUE_TESTS.keys()
            value = groups[group].decode(errors="replace")
            if groups[group] != groups.get("user") and _VALUE_TESTS[group](value) and not is_placeholder(value):
                yield found.start(group), kind
