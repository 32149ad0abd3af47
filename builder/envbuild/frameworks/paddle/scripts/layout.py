"""The location of PaddlePaddle's native code, which opens every CUDA library at run time instead of linking it."""

import re
from typing import Dict, List, Optional

from ...scripts.elf import Library
from ...scripts.layouts import Layout, Opened, matching

_LIBRARIES = ("cublas", "cudnn", "curand", "cusolver")


def _built_with(site: str) -> Dict[str, str]:
    """Return the CUDA and cuDNN versions that PaddlePaddle was built with. Releases before 2.2 do not record them."""
    for path in matching(site, "paddle/version/__init__.py", "paddle/version.py"):
        with open(path, encoding="utf-8") as file:
            return dict(re.findall(r"^(cuda|cudnn)_version\s*= '([\d.]+)'", file.read(), re.MULTILINE))
    return {}


def _opened(site: str, files: List[Library], cudnn_major: Optional[str]) -> Opened:
    if not any(file.section_size(".nv_fatbin") for file in files):
        return Opened([])
    # Paddle opens the unversioned names, for which only a full toolkit has symbolic links.
    return Opened([f"lib{name}.so" for name in _LIBRARIES], _built_with(site).get("cudnn"))


LAYOUT = Layout(
    package="paddle",
    files=("paddle/libs/libphi*.so", "paddle/*/libpaddle.so", "paddle/fluid/core_avx.so"),
    opened=_opened,
)
