"""Recognises credential files, such as `id_rsa`, from their name and their first bytes."""

import re

from envbuild.util.credentials.content import as_utf8, scan
from envbuild.util.credentials.heuristics import (
    ORDINARY_WORDS,
    Suspicion,
    is_secret_setting,
    looks_chosen,
    looks_random,
    words_of,
)
from envbuild.util.credentials.patterns import PRIVATE_KEYS

START_BYTES = 20_000
"""How much of a file is read in order to classify it. A key file is smaller than this."""

_COPY_SUFFIX = r" ?\(\d+\)| copy( \d+)?| - Copy|(~|\.(bak|backup|old|orig|save))$"
"""The suffixes that browsers, file managers and editors add to the name of a file's copy."""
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
        is_vocabulary = found[2] == "token" and not ORDINARY_WORDS.isdisjoint(words_of(found[1] or ""))
        return Suspicion.NONE if is_vocabulary else Suspicion.STRONG
    if re.fullmatch(r".*\.(p12|pfx|jks|keystore|env|token)|.*_credentials\.csv", name):
        return Suspicion.STRONG
    return Suspicion.WEAK if name.endswith((".pem", ".key")) else Suspicion.NONE


def is_certificate(start: bytes) -> bool:
    """Return whether a file starts with PEM blocks that are all public."""
    labels = re.findall(rb"-----BEGIN ([A-Z\d ]+)-----", as_utf8(start))
    return bool(labels) and not any(b"PRIVATE" in label for label in labels)


def file_is_secret(name: str, start: bytes, *, suspicion: Suspicion) -> bool:
    """Return whether a file's first bytes confirm the suspicion about its name. A private key is always a secret."""
    text = as_utf8(start)
    if any(re.search(pattern, text) for pattern in PRIVATE_KEYS):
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
    is_one_secret = looks_chosen(content) and (suspicion is not Suspicion.WEAK or looks_random(content))
    return is_one_secret or any(is_secret_setting(key, value) or looks_random(value) for key, value in settings)
