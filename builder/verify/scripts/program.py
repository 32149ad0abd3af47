"""Finds out whether a program could be started, without starting it."""

import os
import shutil
from typing import Dict, Optional


def main(program: str) -> Dict[str, Optional[str]]:
    path = shutil.which(program)
    if not path:
        return {"problem": "mode" if "/" in program and os.path.isfile(program) else "missing"}
    with open(path, "rb") as file:
        first = file.readline(256)
    if not first.startswith(b"#!"):
        return {"problem": None if first.startswith(b"\x7fELF") else "interpreter"}
    words = os.fsdecode(first[2:]).split() or [""]
    needed = words[:2] if words[0].endswith("/env") and not "".join(words[1:]).startswith("-") else words[:1]
    is_sound = not first.endswith(b"\r\n") and all(map(shutil.which, needed))
    return {"problem": None if is_sound else "interpreter"}
