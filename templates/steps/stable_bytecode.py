"""Rewrite the .pyc files below a directory so that they have the same bytes in every build.

Before Python 3.11, two things in a .pyc file depend on memory addresses, which are random: the order of a constant set
that holds None, and a flag on each name that says whether another object referred to the name when it was written.
"""

import marshal
import sys
from pathlib import Path
from types import CodeType

HEADER = 12 if sys.version_info < (3, 7) else 16
PLAIN = 2  # the last marshal format with no back references, so that a set's members can be moved


def sets_in(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from sets_in(constant)
        elif isinstance(constant, frozenset):
            yield constant


def hashes_by_address(value):
    return value is None or value is ... or (isinstance(value, tuple) and any(map(hashes_by_address, value)))


for path in sorted(Path(sys.argv[1]).glob(f"**/__pycache__/*.{sys.implementation.cache_tag}.pyc")):
    data = path.read_bytes()
    code, twin = marshal.loads(data[HEADER:]), marshal.loads(data[HEADER:])  # the twin refers to every name
    if any(hashes_by_address(member) for members in sets_in(code) for member in members):
        body = marshal.dumps(code, PLAIN)
        for members in sets_in(code):
            written = marshal.dumps(members, PLAIN)
            body = body.replace(written, written[:5] + b"".join(sorted(marshal.dumps(m, PLAIN) for m in members)))
    else:
        body = marshal.dumps(code)
    path.write_bytes(data[:HEADER] + body)
