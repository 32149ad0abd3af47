"""Exports one commit of a git repository, with its submodules, as a tar file that is identical on every machine."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice
from pathlib import Path

from envbuild.cache import tars
from envbuild.cache.content import Cache
from envbuild.errors import BadInput, HashMismatch, NetworkError
from envbuild.locking.git.remote import BareClone, sanitize
from envbuild.locking.git.submodules import candidate_urls, list_submodules
from envbuild.model.location import some_of
from envbuild.util.reporter import SILENT, Reporter

_MAX_DEPTH = 8
_MAX_SUBMODULES = 200
_MAX_GUESSES = 64
_FAILURES_SHOWN = 10


def export(
    url: str, revision: str, cache: Cache, env: Mapping[str, str], reporter: Reporter = SILENT
) -> tuple[str, Path]:
    """Export a revision into the cache. Return its commit, and a tar file with its files in a directory of that name.

    A submodule that cannot be fetched is left out with a warning. Many submodules hold only documents or tests, and
    the user can seldom fix someone else's repository.
    """
    with tempfile.TemporaryDirectory(prefix="envbuild-") as scratch:
        tree = _SourceTree(scratch, url, revision, env)
        tree.fetch_submodules()
        if tree.failures:
            reporter.warn(
                f"{sanitize(url)} is locked without these submodules:{tree.failure_lines()}\n"
                "If the build needs one of them, check git's credentials for it and lock again with --upgrade."
            )
        return tree.commit, cache.put(tree.pack())


def restore(url: str, commit: str, sha256: str, cache: Cache, env: Mapping[str, str]) -> Path:
    """Recreate in the cache the export of a locked commit that has the hash `sha256`.

    A lock does not record which submodules the export included, so combinations are tried until the hash matches.
    """
    with tempfile.TemporaryDirectory(prefix="envbuild-") as scratch:
        tree = _SourceTree(scratch, url, commit, env)
        if _sha256(tree.pack()) == sha256:
            return cache.put(tree.pack())
        tree.fetch_submodules()
        # A submodule that was unreachable at the time of locking may be reachable now.
        paths = list(tree.submodules)
        guesses = chain.from_iterable(combinations(paths, count) for count in range(len(paths)))
        for without in islice(guesses, _MAX_GUESSES):
            if _sha256(tree.pack(without)) == sha256:
                return cache.put(tree.pack(without))
    if tree.failures:
        raise NetworkError(
            f"Commit {commit} of {sanitize(url)} lacks files that were locked, and these submodules cannot be fetched:"
            f"{tree.failure_lines()}\nCheck git's credentials for them, or lock again with --upgrade to drop them."
        )
    raise HashMismatch(f"Commit {commit} of {sanitize(url)} does not have the files that were locked. Lock again.")


class _SourceTree:
    """A commit and its submodules, each fetched into a bare repository of its own and archived there.

    `git submodule` is not used, because it needs a checkout and obeys more of an untrusted repository's settings.
    """

    def __init__(self, scratch: str, url: str, revision: str, env: Mapping[str, str]) -> None:
        self._scratch, self._env = scratch, env
        self._clone = self._new_clone(url)
        self.commit = self._clone.fetch(revision)
        self._archive = self._clone.archive(self.commit, prefix=self.commit)
        self.submodules: dict[str, Path] = {}
        """The tar file of each submodule that was fetched, by the submodule's path in the export."""
        self.failures: dict[str, str] = {}
        """The reason why each remaining submodule was not fetched, by the submodule's path in the export."""

    def fetch_submodules(self) -> None:
        self._fetch_below(self._clone, self.commit, ())

    def pack(self, without: Sequence[str] = ()) -> Iterator[bytes]:
        """Return the export as a tar stream, leaving out the submodules at or below the paths in `without`."""
        excluded = tuple(f"{path}/" for path in without)
        included = [archive for path, archive in self.submodules.items() if not f"{path}/".startswith(excluded)]
        return tars.write(chain.from_iterable(map(_members, [self._archive, *included])))

    def failure_lines(self) -> str:
        lines = [sanitize(f"{path}: {reason}") for path, reason in self.failures.items()]
        return "\n  " + some_of(lines, _FAILURES_SHOWN, separator="\n  ") if lines else ""

    def _fetch_below(self, parent: BareClone, commit: str, ancestors: tuple[str, ...]) -> None:
        for submodule in list_submodules(parent, commit):
            path = "/".join([*ancestors, submodule.path])
            urls = candidate_urls(submodule.url, parent.url)
            if len(ancestors) == _MAX_DEPTH or len(self.submodules) + len(self.failures) >= _MAX_SUBMODULES:
                self.failures[path] = f"only {_MAX_SUBMODULES} submodules are fetched, at most {_MAX_DEPTH} levels deep"
            elif {"", ".", "..", ".git"} & set(submodule.path.lower().split("/")):
                self.failures[path] = "its path is not a directory of the repository"
            elif not submodule.url:
                self.failures[path] = ".gitmodules gives no URL for it"
            elif not urls:
                self.failures[path] = f"{submodule.url} is not the https, http, ssh or git URL of a server"
            elif clone := self._fetch_submodule(path, urls, submodule.commit):
                self._fetch_below(clone, submodule.commit, (*ancestors, submodule.path))

    def _fetch_submodule(self, path: str, urls: Sequence[str], commit: str) -> BareClone | None:
        """Fetch a submodule from the first URL that has its commit. If none has, record the reason and return None."""
        for url in urls:
            try:
                clone = self._new_clone(url)
                clone.fetch(commit)
                self.submodules[path] = clone.archive(commit, prefix=f"{self.commit}/{path}")
                return clone
            except NetworkError as error:
                reason = error.message.partition("\n")[0]
            except BadInput:
                reason = f"{url} has no commit {commit}"
        self.failures[path] = reason
        return None

    def _new_clone(self, url: str) -> BareClone:
        return BareClone(tempfile.mkdtemp(dir=self._scratch), url, self._env)


def _members(archive: Path) -> Iterator[tars.Member]:
    with archive.open("rb") as file:
        yield from tars.read(file)


def _sha256(chunks: Iterator[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()
