"""Locks Python packages from PyPI and other Python indexes.

The modules build on each other in this order:

1. `solver` finds one file for each package of a `Problem`. It runs `uv`, and reads index pages through `indexes`.
2. `rules` solves again until the result also satisfies the matrix's rules.
3. `user_packages` adds the user's packages to the frameworks' solution. It then improves the result with `upgrades`,
   `date_caps` and `minimal_update`.
4. `packages` does all of this for a lock spec, and tries other versions of Python. `conflicts` explains a failure.
"""
