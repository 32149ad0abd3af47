"""envbuild turns a framework version into a GPU environment that is proven to train.

    import envbuild

    project = envbuild.load("/path/to/project")
    image = envbuild.build(envbuild.lock(envbuild.resolve(project)))
    report = envbuild.verify(image)

The names in `envbuild.api` and the classes in `envbuild.errors` are the public API. Every other module is internal.
"""

__version__ = "0.2.0"

TYPE_CHECKING = False  # the command line must import nothing, not even `typing`, before it has cleaned sys.path
if TYPE_CHECKING:
    from envbuild.api import *  # noqa: F403
else:

    def __getattr__(name):
        """Import the API on first use, so that the command line and the pytest plugin load only what they need."""
        from importlib.util import find_spec

        # `from envbuild import matrix` also comes here, and must not load the API.
        if name == "errors" or not find_spec(f"envbuild.{name}"):
            import envbuild.api as api

            if name in api.__all__ or name == "__all__":
                return getattr(api, name)
        raise AttributeError(f"module 'envbuild' has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
