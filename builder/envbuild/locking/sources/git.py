"""One commit of a git repository with its submodules, as a tar file that is the same wherever it is made.

Needs the `git` command.
"""

import hashlib
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice
from pathlib import Path
from typing import IO

from envbuild.cache import tars
from envbuild.cache.content import Cache
from envbuild.errors import BadInput, HashMismatch, NetworkError
from envbuild.locking.sources import gitmodules
from envbuild.model.location import some_of
from envbuild.util import process
from envbuild.util.redact import redact
from envbuild.util.reporter import SILENT, Reporter
from envbuild.util.text import printable

# The user's logins and proxies apply, but not the settings that would change the files.
_FIXED_SETTINGS = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "tar.umask=022")
_DEEPEST = 8
_MOST_SUBMODULES = 200
_MOST_GUESSES = 64
_FAILURES_SHOWN = 10
_SECONDS_OF_SILENCE = 120
_SECONDS_TO_LIST = 30
_PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas): |Total \d)")


class _Stalled(NetworkError):
    """The server stopped answering, so asking it in another way would only double the wait."""


def export(url: str, revision: str, cache: Cache, reporter: Reporter = SILENT) -> tuple[str, Path]:
    """The commit that `revision` names, and its files in a directory of that name.

    A submodule that cannot be fetched is left out with a warning. Many hold only documents or tests, and the user can
    seldom mend another's repository.
    """
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        tree = _Tree(directory, url, revision)
        tree.fetch_submodules()
        if tree.failures:
            reporter.warn(
                f"{_shown(url)} is locked without these submodules:{tree.failure_lines()}\n"
                "If its build needs one, check git's credentials for it and lock again with --upgrade."
            )
        return tree.commit, cache.put(tree.packed())


def restore(url: str, commit: str, sha256: str, cache: Cache) -> Path:
    """The export of a locked commit that has this hash. A lock does not say which submodules it holds."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        tree = _Tree(directory, url, commit)
        if _sha256(tree.packed()) == sha256:  # it has none, or was locked by a release that fetched none
            return cache.put(tree.packed())
        tree.fetch_submodules()
        # Those that were out of reach at the time may be within reach now.
        locations = list(tree.submodules)
        guesses = chain.from_iterable(combinations(locations, count) for count in range(len(locations)))
        for without in islice(guesses, _MOST_GUESSES):
            if _sha256(tree.packed(without)) == sha256:
                return cache.put(tree.packed(without))
    if tree.failures:
        raise NetworkError(
            f"Commit {commit} of {_shown(url)} lacks files that were locked, and these submodules cannot be fetched:"
            f"{tree.failure_lines()}\nCheck git's credentials for them, or do without them: lock again with --upgrade."
        )
    raise HashMismatch(f"Commit {commit} of {_shown(url)} does not have the files that were locked. Lock again.")


class _Tree:
    """A commit and its submodules, each fetched into a bare repository of its own and archived there.

    `git submodule` is not used: it needs a checkout, and would act on more of a stranger's settings.
    """

    def __init__(self, scratch: str, url: str, revision: str) -> None:
        self._scratch, self._url = scratch, url
        self._top = tempfile.mkdtemp(dir=scratch)
        self.commit = _fetch(self._top, url, revision)
        _archive(self._top, url, self.commit, self.commit)
        self.submodules: dict[str, str] = {}
        """The repository of each that was fetched, by its place in the export."""
        self.failures: dict[str, str] = {}
        """Why each of the others was not."""

    def fetch_submodules(self) -> None:
        self._descend(self._top, self._url, self.commit, ())

    def _descend(self, directory: str, url: str, commit: str, above: tuple[str, ...]) -> None:
        for path, pinned, written in _submodules(directory, url, commit):
            location = "/".join([*above, path])
            addresses = gitmodules.addresses(written, url)
            if len(above) == _DEEPEST or len(self.submodules) + len(self.failures) >= _MOST_SUBMODULES:
                self.failures[location] = f"only {_MOST_SUBMODULES} submodules are fetched, at most {_DEEPEST} deep"
            elif {"", ".", "..", ".git"} & set(path.lower().split("/")):
                self.failures[location] = "its path is not a directory of the repository"
            elif not written:
                self.failures[location] = ".gitmodules gives no URL for it"
            elif not addresses:
                self.failures[location] = f"{written} is not the https, http, ssh or git URL of a server"
            elif address := self._fetch_one(location, addresses, pinned):
                self._descend(self.submodules[location], address, pinned, (*above, path))

    def _fetch_one(self, location: str, addresses: Sequence[str], commit: str) -> str | None:
        """The address that had the commit, if any did."""
        for address in addresses:
            directory = tempfile.mkdtemp(dir=self._scratch)
            try:
                _fetch(directory, address, commit)
                _archive(directory, address, commit, f"{self.commit}/{location}")
            except NetworkError as error:
                reason = error.message.partition("\n")[0]
            except BadInput:
                reason = f"{address} has no commit {commit}"
            else:
                self.submodules[location] = directory
                return address
        self.failures[location] = reason
        return None

    def packed(self, without: Sequence[str] = ()) -> Iterator[bytes]:
        """The tar stream, less the submodules at these places and those inside them."""
        left_out = tuple(f"{location}/" for location in without)
        kept = [directory for location, directory in self.submodules.items() if not f"{location}/".startswith(left_out)]
        return tars.write(chain.from_iterable(map(_members, [self._top, *kept])))

    def failure_lines(self) -> str:
        lines = [_shown(f"{location}: {reason}") for location, reason in self.failures.items()]
        return "\n  " + some_of(lines, _FAILURES_SHOWN, separator="\n  ") if lines else ""


def _fetch(directory: str, url: str, revision: str) -> str:
    """Fetch a revision into a new bare repository. Gives its commit."""
    _git(directory, url, "init", "--bare", "--quiet")
    # These would drop files that a clone has, and write branch names into others.
    Path(directory, "info").mkdir(exist_ok=True)
    Path(directory, "info/attributes").write_bytes(b"* -export-ignore -export-subst\n")
    try:
        _download(directory, url, "--depth=1", "--", url, revision)
        revision = "FETCH_HEAD"
    except _Stalled:
        raise
    except NetworkError:  # a shortened hash, or a server that hands out only branches and tags
        _download(directory, url, "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    try:
        return _git(directory, url, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except NetworkError as error:
        raise BadInput(f"{url} has no branch, tag or commit {revision}. Check the part after `@`.") from error


def _archive(directory: str, url: str, commit: str, prefix: str) -> None:
    _git(directory, url, "archive", f"--prefix={prefix}/", "--output=commit.tar", commit)


def _members(directory: str) -> Iterator[tars.Member]:
    with Path(directory, "commit.tar").open("rb") as archive:
        yield from tars.read(archive)


def _submodules(directory: str, url: str, commit: str) -> Iterator[tuple[str, str, str]]:
    """The path, commit and written address of each. Paths come from the commit's tree, and not from .gitmodules."""
    links = [line for line in _git(directory, url, "ls-tree", "-rz", commit).split("\0") if line.startswith("160000 ")]
    if not links:
        return
    try:
        listing = _git(directory, url, "config", "--no-includes", f"--blob={commit}:.gitmodules", "--list", "-z")
    except NetworkError:  # it is missing or malformed
        listing = ""
    declared = gitmodules.by_path(listing)
    for line in links:
        about, _, path = line.partition("\t")
        settings = declared.get(path, {})
        if settings.get("update") != "none":
            yield path, about.split()[2], settings.get("url", "")


def _sha256(chunks: Iterator[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _shown(text: str) -> str:
    """Without logins, and without the control characters that a server or a repository may have put there."""
    return redact(printable(text))


def has_passed(url: str, revision: str, commit: str) -> bool:
    """Whether `revision` is a branch that has `commit` in its history."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        _git(directory, url, "init", "--bare", "--quiet")
        branch = revision if revision == "HEAD" or revision.startswith("refs/heads/") else f"refs/heads/{revision}"
        listed = _git(directory, url, "ls-remote", "--", url, branch, patience=_SECONDS_TO_LIST).split()
        if branch not in listed:
            return False
        _download(directory, url, "--filter=tree:0", "--", url, branch)
        return commit in _git(directory, url, "rev-list", "FETCH_HEAD").split()


def commit_of(url: str, revision: str) -> str | None:
    """Ask the remote which commit a branch or tag names now. Return None if it has no such name."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        _git(directory, url, "init", "--bare", "--quiet")
        listed = _git(directory, url, "ls-remote", "--", url, revision, f"{revision}^{{}}", patience=_SECONDS_TO_LIST)
    commits = {name: commit for commit, _, name in (line.partition("\t") for line in listed.splitlines())}
    # This is git's own order. An annotated tag is listed twice, and the line with ^{} has its commit.
    names = (
        f"{prefix}{revision}{peeled}" for prefix in ("", "refs/", "refs/tags/", "refs/heads/") for peeled in ("^{}", "")
    )
    return next((commits[name] for name in names if name in commits), None)


def _download(directory: str, url: str, *arguments: str) -> None:
    """Run `git fetch` for as long as it makes progress. With `unpackLimit`, git reports that for small packs too."""
    _git(directory, url, "-c", "fetch.unpackLimit=1", "fetch", "--progress", *arguments, patience=_SECONDS_OF_SILENCE)


def _git(directory: str, url: str, *arguments: str, patience: int | None = None) -> str:
    """Run git and return its output. It is stopped if it prints nothing for `patience` seconds."""
    # Stopping git does not stop its HTTP helper, which therefore gets a limit of its own.
    limits = ("-c", "http.lowSpeedLimit=1", "-c", f"http.lowSpeedTime={patience + 5}") if patience else ()
    command = ["git", "--git-dir=.", *_FIXED_SETTINGS, *limits, *arguments]
    variables = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            child = process.start(command, cwd=directory, env=variables, stdout=output, stderr=errors)
        except FileNotFoundError as error:
            raise BadInput(f"{url} is a git requirement, and there is no `git` command. Install git.") from error
        if not _finishes(child, [output, errors], patience):
            process.log_failure(command, None)
            cause = _shown(f"git cannot fetch {url}: the server sent nothing for {patience} seconds.")
            raise _Stalled(f"{cause}\nCheck the URL, the connection and git's proxy settings.")
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            lines = errors.read().decode(errors="replace").splitlines()
            process.log_failure(command, child.returncode, "\n".join(lines))
            said = " ".join(word for line in lines if not _PROGRESS.match(line) for word in line.split())
            cause = _shown(f"git cannot fetch {url}: {said}")
            raise NetworkError(f"{cause}\nCheck the URL, and git's credentials for it.")
        return output.read().decode(errors="surrogateescape").strip()


def _finishes(child: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], patience: int | None) -> bool:
    """Wait for a process. Return False if it had to be stopped, because its outputs no longer grew."""
    size, last_change = 0, time.monotonic()
    try:
        while patience is None or time.monotonic() - last_change < patience:
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=0.5)
                return True
            if (new_size := sum(os.fstat(file.fileno()).st_size for file in outputs)) > size:
                size, last_change = new_size, time.monotonic()
        return False
    finally:
        child.terminate()
        child.wait()
