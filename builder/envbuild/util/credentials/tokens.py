"""Credentials that their own form gives away: private keys, and tokens with an issuer's prefix."""

import re
from collections.abc import Iterator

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
"""Tokens that their issuers give a prefix. A pattern that starts with plain text is searched many times faster."""


def issued_tokens(text: bytes) -> Iterator[tuple[int, str]]:
    """Yield the position and kind of each private key and issued token."""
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
