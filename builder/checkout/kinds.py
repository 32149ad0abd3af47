"""Telling what a user's file is: code, a secret, or a link that can be copied."""

import os
import re
from collections.abc import Collection
from pathlib import Path

JOB_MARK = "Written by `envbuild export`. This line keeps the file out of the image."
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
"""A folder that holds one of these is a virtual environment."""

SECRET = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519).*|.*\.(env|pem|key|p12|pfx|jks|keystore|token)"
    r"|client_secret.*\.json|(.*[-_.])?(credentials?|secrets?|token|passwords?|service[-_]account|api[-_]?keys?|kaggle)"
    r"(\.(json|ya?ml|toml|txt|ini|cfg))?",
    re.IGNORECASE,
)
COMPILED = re.compile(
    r".*\.(pyx|px[di]|tp|[ch](c|h|pp|xx|\+\+)?|cuh?|hip|ptx|in[cl]|[it]pp|[is]|asm|f(\d\d)?|rs|proto|cmake|in|so|a)",
    re.IGNORECASE,
)
"""What a build compiles, links or fills in."""
CODE = re.compile(rf".*\.pyi?|{COMPILED.pattern}", re.IGNORECASE)


def has_code(names: Collection[str]) -> bool:
    return any(map(CODE.fullmatch, names))


def stays_inside(link: Path, folder: Path) -> bool:
    """Whether a link would lead to the same file in a copy of the folder."""
    return Path(os.path.realpath(link)).is_relative_to(folder.resolve()) and not link.readlink().is_absolute()
