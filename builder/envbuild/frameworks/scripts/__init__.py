"""Code that the scripts of several frameworks share.

Like all scripts, these modules run in the environment under test, on Python 3.6 or later. They may import other
scripts, with relative imports, but no other part of envbuild.
"""
