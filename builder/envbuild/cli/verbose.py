"""The `--verbose` option, which every command has. It prints the library's log and the output of build steps."""

import sys

from typer.core import TyperOption

from envbuild.cli.output import safe_message


def verbose_option() -> TyperOption:
    """Return the option. It takes effect as it is parsed, so a command's function has no parameter for it."""
    return TyperOption(
        param_decls=["--verbose"],
        is_flag=True,
        default=False,
        expose_value=False,
        callback=_enable,
        help="Print the commands that envbuild runs, such as uv and git, and the output of build steps.",
    )


def is_verbose() -> bool:
    """Return whether the user gave `--verbose`."""
    import logging

    return logging.getLogger("envbuild").isEnabledFor(logging.DEBUG)


def _enable(_context: object, _option: object, is_given: bool) -> None:
    if not is_given:
        return
    import logging  # `resolve` does not need it otherwise

    class ConsoleHandler(logging.Handler):
        """Writes to the current `sys.stderr`, which rich replaces while it draws progress bars."""

        def emit(self, record: logging.LogRecord) -> None:
            # Every line gets the prefix, so that a CI service cannot take a program's output for a workflow command.
            sys.stderr.write("".join(f"debug: {line}\n" for line in safe_message(record.getMessage()).splitlines()))

    logger = logging.getLogger("envbuild")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(ConsoleHandler())
