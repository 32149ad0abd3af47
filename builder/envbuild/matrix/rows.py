"""The base classes and string types from which the matrix's schema is built."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# A matrix may be untrusted, and its values end up in image names, requirements and commands.
Number = Annotated[str, Meta(pattern=r"^\d+(\.\d+)*\Z")]
Minor = Annotated[str, Meta(pattern=r"^\d+\.\d+\Z")]
Version = Annotated[str, Meta(pattern=r"^\d+(\.\d+)*(\.post\d+)?\Z")]
Name = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9.+-]*\Z")]
Requirement = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9.,*<>=!~-]*\Z")]
Code = Annotated[str, Meta(pattern=r"^(\d+\.\d[af]?(\+PTX|-virtual)?( (?!\Z)|\Z))+\Z")]
Origin = Literal["conda-forge", "pypi", "debian", "nvidia-cuda", "nvidia-ml"]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A part of the matrix, in which an unknown key is an error."""


class Fact(Section, frozen=True, kw_only=True):
    """A row of the matrix that cites the source of its information."""

    source: str
    """Keys of `sources`, separated by spaces."""
