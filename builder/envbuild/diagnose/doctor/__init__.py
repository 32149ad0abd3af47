"""Finds what keeps this machine from running a GPU image.

`gather` records the machine's state, and `checks` evaluates that record.
"""
