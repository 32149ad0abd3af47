"""A build's `code`: what its kernels were compiled for."""

from functools import cache
from typing import NamedTuple

from builder.matrix.versions import major, numbers


class Target(NamedTuple):
    """One word of it: `8.0`, `8.0+PTX`, `8.0-virtual` for PTX alone, or `9.0a` for that capability alone."""

    capability: str
    has_machine_code: bool
    has_ptx: bool
    is_exact: bool

    def runs_natively_on(self, card: str) -> bool:
        if self.is_exact:
            return card == self.capability
        return self.has_machine_code and major(card) == major(self.capability) and self._reaches(card)

    def compiles_for(self, card: str) -> bool:
        return self.has_ptx and self._reaches(card)

    def _reaches(self, card: str) -> bool:
        return numbers(self.capability) <= numbers(card)


@cache
def targets_of(code: str) -> tuple[Target, ...]:
    return tuple(
        Target(
            capability=".".join(map(str, numbers(word))),
            has_machine_code="virtual" not in word,
            has_ptx=word.endswith(("+PTX", "virtual")),
            is_exact=word.endswith("a"),
        )
        for word in code.split()
    )
