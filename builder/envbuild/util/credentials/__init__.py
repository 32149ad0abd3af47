"""Recognizing credentials. Nothing here returns a credential's value, so no message can repeat one.

Each place that can hold a credential has a module:

- `commands`: variables and command lines
- `files`: files that are credentials as a whole, such as `id_rsa`
- `content`: the lines of any other file, with the rules in `tokens`, `contexts`, `settings` and `kubernetes`
- `archives`: the members of small archives

`settings` judges the pairs of a name and a value that `syntax` finds. All share `names` and `values`, which judge
the two halves of a setting, and `allowing`, the user's exceptions.

Patterns are compiled on first use, and only what most commands need is imported here.
"""

from envbuild.util.credentials.allowing import is_allowed
from envbuild.util.credentials.commands import secrets_in_command, variable_is_secret

__all__ = ["is_allowed", "secrets_in_command", "variable_is_secret"]
