"""Code that runs in the target: Python 3.6 or later, the standard library and the framework being timed.

Scripts report figures and judge nothing. They import each other relatively, and nothing else of envbuild.
"""
