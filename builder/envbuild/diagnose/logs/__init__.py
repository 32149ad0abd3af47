"""Searches a log for known error messages, and for facts about the machine that wrote it."""
