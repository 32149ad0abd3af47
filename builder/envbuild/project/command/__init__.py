"""The one parser of commands: which programs, scripts and modules a command starts. Nothing is executed.

Detection and `copy` parse a command against the project's directory, and verification parses it against the image.
"""

from envbuild.project.command.launchers import is_interpreter_or_launcher
from envbuild.project.command.parser import parse_command, parse_shell
from envbuild.project.command.steps import CommandStep, Files, MountedDirectory

__all__ = ["CommandStep", "Files", "MountedDirectory", "is_interpreter_or_launcher", "parse_command", "parse_shell"]
