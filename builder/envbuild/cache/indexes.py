"""The directories of the cache in which uv and rattler keep package indexes.

Both tools write index URLs into world-readable files, and uv may write credentials too. rattler is therefore never
given a URL with a secret, and uv gets a temporary directory whenever an index needs credentials.
"""

from pathlib import Path

UV = "uv"
CONDA = "conda-index"


def uv_cache(root: Path) -> Path:
    """Return the directory, in the cache at `root`, for runs of uv that use no credentials."""
    return root / UV / "anonymous"
