"""Checks the compatibility matrix against PyPI, and adds new releases to it."""
