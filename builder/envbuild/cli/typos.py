"""Detects common mistakes in a typed request, and tells the user what to type instead."""

import os
import re
import stat
import sys
import time
from pathlib import Path

from envbuild.errors import BadInput
from envbuild.model.options import Options


def check_typed_request(options: Options) -> None:
    """Raise `BadInput` if a file is given as a framework, or if the shell took a version for a redirection."""
    _reject_unquoted_version(options)
    for spec in options.specs:
        if re.fullmatch(r"[^:]*(\.(txt|ya?ml|toml|in)|Pipfile)", spec):
            raise BadInput(f"{spec} is a file, and not a framework. Put -f before it.")


def _reject_unquoted_version(options: Options) -> None:
    """Reject an unquoted `tf>=2.9`, which a shell reads as `tf` with the output sent to a file named `=2.9`."""
    bare = [word for word in (*options.specs, *options.packages) if re.fullmatch(r"[\w\[\]-]+", word)]
    try:
        output = os.fstat(sys.stdout.fileno())
        if not bare or not stat.S_ISREG(output.st_mode):
            return
        files = {path.name: path.stat() for path in Path().glob("[=0-9]*") if path.is_file()}
    except OSError:
        return
    for name, file in files.items():
        is_output = os.path.samestat(file, output) and re.fullmatch(r"=\d.*|\d{1,2}(\.\d+)*", name)
        # A redirection later on the line takes the output, and leaves the first file empty.
        just_made = re.match(r"=\d", name) and file.st_size == 0 and time.time() - file.st_mtime < 60
        now_quoted = any(f">{name}" in spec for spec in options.specs)
        if is_output or (just_made and not now_quoted):
            raise BadInput(
                f'Your shell read ">{name}" as "send the output to a file named {name}", so the version was lost. '
                f'Put the spec in quotes, as in "{bare[-1]}>{name}", and delete that file.'
            )
