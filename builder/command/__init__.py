"""The one parser of commands: which programs, scripts and modules a command starts. Nothing is executed.

Detection and `copy` parse a command against the project's directory, and verification parses it against the image.
"""

from builder.command.launchers import is_interpreter_or_launcher
from builder.command.parser import parse_command, parse_shell
from builder.command.steps import Files, MountedDirectory, Step

__all__ = ["Files", "MountedDirectory", "Step", "is_interpreter_or_launcher", "parse_command", "parse_shell"]
