"""Parses a command to find the programs, scripts and modules that it starts. Nothing is executed.

Detection and `copy` look the files up in the project's directory, and verification looks them up in the image.
"""

from envbuild.project.command.launchers import is_interpreter_or_launcher
from envbuild.project.command.parser import parse_command, parse_shell
from envbuild.project.command.steps import CommandStep, Files, MountedDirectory

__all__ = ["CommandStep", "Files", "MountedDirectory", "is_interpreter_or_launcher", "parse_command", "parse_shell"]
