"""Runs git against a remote repository, with timeouts and without prompts."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from envbuild.errors import BadInput, NetworkError
from envbuild.util import process
from envbuild.util.redact import redact
from envbuild.util.text import printable

# The user's credentials and proxies apply, but settings that would change the exported files are overridden.
_FIXED_SETTINGS = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "tar.umask=022")
_FETCH_IDLE_SECONDS = 120
_LIST_IDLE_SECONDS = 30
_PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas): |Total \d)")


class _Stalled(NetworkError):
    """The server stopped responding, so a second kind of request would only double the wait."""


class BareClone:
    """A new bare repository in the empty `directory`, which fetches from `url`. git runs with the variables `env`."""

    def __init__(self, directory: str, url: str, env: Mapping[str, str]) -> None:
        self.directory, self.url, self._env = directory, url, {**env, "GIT_TERMINAL_PROMPT": "0"}
        self.git("init", "--bare", "--quiet")

    def fetch(self, revision: str) -> str:
        """Fetch a branch, tag or commit, and return the full hash of its commit."""
        try:
            self._fetch("--depth=1", "--", self.url, revision)
            revision = "FETCH_HEAD"
        except _Stalled:
            raise
        except NetworkError:  # the revision is an abbreviated hash, or the server offers only branches and tags
            self._fetch("--", self.url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except NetworkError as error:
            raise BadInput(f"{self.url} has no branch, tag or commit {revision}. Check the part after `@`.") from error

    def archive(self, commit: str, prefix: str) -> Path:
        """Write a commit's files to a tar file, under the directory `prefix`, and return the tar file's path."""
        # These attributes would drop files that a clone has, and write branch names into other files.
        Path(self.directory, "info").mkdir(exist_ok=True)
        Path(self.directory, "info/attributes").write_bytes(b"* -export-ignore -export-subst\n")
        self.git("archive", f"--prefix={prefix}/", "--output=commit.tar", commit)
        return Path(self.directory, "commit.tar")

    def git(self, *arguments: str, idle_timeout: int | None = None) -> str:
        """Run git and return its output. git is stopped if it prints nothing for `idle_timeout` seconds."""
        # Stopping git does not stop its HTTP helper process, so the helper gets a timeout of its own.
        limits = ("-c", "http.lowSpeedLimit=1", "-c", f"http.lowSpeedTime={idle_timeout + 5}") if idle_timeout else ()
        argv = ["git", "--git-dir=.", *_FIXED_SETTINGS, *limits, *arguments]
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                child = process.start(argv, cwd=self.directory, env=self._env, stdout=stdout, stderr=stderr)
            except FileNotFoundError as error:
                raise BadInput(f"{self.url} is a git requirement, but git is not installed. Install git.") from error
            if not _wait(child, [stdout, stderr], idle_timeout):
                process.log_failure(argv, None)
                cause = sanitize(f"git cannot fetch {self.url}: the server sent nothing for {idle_timeout} seconds.")
                raise _Stalled(f"{cause}\nCheck the URL, the connection and git's proxy settings.")
            stdout.seek(0)
            stderr.seek(0)
            if child.returncode:
                lines = stderr.read().decode(errors="replace").splitlines()
                process.log_failure(argv, child.returncode, "\n".join(lines), self._env)
                message = " ".join(word for line in lines if not _PROGRESS.match(line) for word in line.split())
                cause = sanitize(f"git cannot fetch {self.url}: {message}")
                raise NetworkError(f"{cause}\nCheck the URL, and git's credentials for it.")
            return stdout.read().decode(errors="surrogateescape").strip()

    def _fetch(self, *arguments: str) -> None:
        # With `unpackLimit`, git reports progress for small packs too, so that a slow fetch does not look idle.
        self.git("-c", "fetch.unpackLimit=1", "fetch", "--progress", *arguments, idle_timeout=_FETCH_IDLE_SECONDS)


def commit_of(url: str, revision: str, env: Mapping[str, str]) -> str | None:
    """Return the commit that a remote's branch or tag points to now, or None if the remote has no such name."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as directory:
        clone = BareClone(directory, url, env)
        listing = clone.git("ls-remote", "--", url, revision, f"{revision}^{{}}", idle_timeout=_LIST_IDLE_SECONDS)
    commits = {name: commit for commit, _, name in (line.partition("\t") for line in listing.splitlines())}
    # This is git's own lookup order. An annotated tag is listed twice, and the line with ^{} has its commit.
    names = (
        f"{prefix}{revision}{peeled}" for prefix in ("", "refs/", "refs/tags/", "refs/heads/") for peeled in ("^{}", "")
    )
    return next((commits[name] for name in names if name in commits), None)


def sanitize(text: str) -> str:
    """Remove credentials from text, and any control characters that a server or a repository has put there."""
    return redact(printable(text))


def _wait(child: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], idle_timeout: int | None) -> bool:
    """Wait for a process to exit. Stop the process and return False if its output files stop growing."""
    size, last_change = 0, time.monotonic()
    try:
        while idle_timeout is None or time.monotonic() - last_change < idle_timeout:
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=0.5)
                return True
            if (new_size := sum(os.fstat(file.fileno()).st_size for file in outputs)) > size:
                size, last_change = new_size, time.monotonic()
        return False
    finally:
        child.terminate()
        child.wait()
