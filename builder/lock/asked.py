"""Recording in a lock what the user asked for."""

from dataclasses import replace

from builder.model.lock import Lock
from builder.model.recipe import Recipe


def record_asked(lock: Lock, recipe: Recipe) -> Lock:
    """Return the lock with the packages that the user named, those that a file only lists, and the user's date."""
    named = lock.packages_for(recipe.named)
    listed = lock.packages_for([*recipe.extras.packages, *(package.name for package in recipe.extras.own)]) - named
    return replace(lock, named=tuple(sorted(named)), listed=tuple(sorted(listed)), as_of=recipe.asked_as_of)
