"""Where the `envbuild` program starts. All loading is inside `main`, so that an early Ctrl-C prints no traceback."""

import sys

_INTERRUPTED = 130


def main() -> None:
    try:
        from envbuild.cli import startup

        startup.prepare()
        from envbuild.cli import app

        app.main()
    except (KeyboardInterrupt, Exception) as error:
        # Python wraps an interruption in another error if it comes while a class or an extension module is set up.
        if not any(isinstance(found, KeyboardInterrupt) for found in (error, error.__cause__)):
            raise
        sys.exit(_INTERRUPTED)
