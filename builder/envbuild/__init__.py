"""envbuild: from a framework version to a GPU environment that is proven to train.

The command line and its JSON are the public interface. Modules in this package are internal unless the docs name them.
"""

__version__ = "0.2.0"
