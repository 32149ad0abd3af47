"""Fetches git repositories that are given as requirements. This needs the `git` command."""
