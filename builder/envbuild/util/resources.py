"""The paths of `matrix.yaml` and `templates/`, which are inside an installed package or at the top of a checkout."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

MATRIX = _DATA / "matrix.yaml"
TEMPLATES = _DATA / "templates"


def code_digest() -> str:
    """Hash envbuild's own code and data files. Unlike the version number, the hash changes with every edit."""
    import hashlib  # it loads OpenSSL, which `resolve` does not need

    digest = hashlib.sha256()
    for directory, subdirectories, names in os.walk(_PACKAGE):
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith((".py", ".yaml"))):
            digest.update(Path(directory, name).read_bytes())
    return digest.hexdigest()
