"""Scripts that run inside the environment under test, on Python 3.6 or later.

A script only collects facts. The host decides whether a check passes. Scripts may import the standard library, the
framework under test and, with relative imports, other scripts, but no other part of envbuild.
"""
