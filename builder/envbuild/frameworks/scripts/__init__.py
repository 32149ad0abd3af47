"""What the frameworks' own scripts share.

Like all scripts, these run in the environment under test: on Python 3.6 or later, with nothing of envbuild but other
scripts, which they import relatively.
"""
