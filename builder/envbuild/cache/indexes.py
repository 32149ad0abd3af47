"""The caches that uv and rattler keep of package indexes.

Both write the address that they were given into files that anyone may read, and uv may write the login as well. So
rattler is never given a secret, and uv is given another directory when there is one.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from envbuild.util.redact import redact

UV = "uv"
CONDA = "conda-index"

_HEADER_BYTES = 1 << 16
_ADDRESS = re.compile(rb"https?://[!#-~]+")


def uv_cache(root: Path) -> Path:
    """The directory in the store at `root` for those runs of uv that use no login."""
    return root / UV / "anonymous"


def remove_secrets(root: Path) -> None:
    """Remove the cached indexes in which an earlier envbuild may have left a login. They are fetched again."""
    # uv's files cannot be searched quickly, so all go that came from another index than PyPI.
    for directory in (root / UV).glob("*-v*/index"):
        shutil.rmtree(directory, ignore_errors=True)
    for path in [*(root / CONDA).glob("*.info.json"), *(root / CONDA).glob("*.shards-cache-*")]:
        with suppress(OSError):  # another user's, or just removed by another command
            if _holds_secret(path):
                path.unlink()
                path.with_name(path.name.partition(".")[0] + ".json").unlink(missing_ok=True)


def _holds_secret(path: Path) -> bool:
    with path.open("rb") as file:
        addresses = [found.decode() for found in _ADDRESS.findall(file.read(_HEADER_BYTES))]
    return any(redact(address) != address for address in addresses)
