"""Reads a user's project: its dependency files, its other files and its commands.

Nothing in this package runs the project's code or uses the network.
"""
