"""Recognises credentials. No function here returns a credential's value, so no message can repeat one.

There is a module for each place that can hold a credential:

- `commands`: environment variables and command lines
- `files`: files that are credentials as a whole, such as `id_rsa`
- `content`: the lines of any other file, using the rules in `patterns`, `settings` and `kubernetes`
- `archives`: the files inside small archives

`syntax` finds name and value pairs for `settings`. `heuristics` judges a name and a value, and `allowlist` applies the
user's exceptions.

To keep start-up fast, patterns are compiled on first use, and this file imports only what most commands need.
"""

from envbuild.util.credentials.allowlist import is_allowed
from envbuild.util.credentials.commands import secrets_in_command, variable_is_secret

__all__ = ["is_allowed", "secrets_in_command", "variable_is_secret"]
