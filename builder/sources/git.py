"""One commit of a git repository, as a tar file that is the same wherever it is made. Needs the `git` command."""

import os
import subprocess
import tempfile
from pathlib import Path

from builder.errors import BadInput, NetworkError
from builder.redact import redact
from builder.store import tars
from builder.store.files import Store

# The user's logins and proxies apply, but not the settings that would change the files.
_FIXED_SETTINGS = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "tar.umask=022")


def export(url: str, revision: str, store: Store) -> tuple[str, Path]:
    """The commit that `revision` names, and its files in a folder of that name. Submodules are not followed."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as folder:
        _git(folder, url, "init", "--bare", "--quiet")
        # These would drop files that a clone has, and write branch names into others.
        Path(folder, "info").mkdir(exist_ok=True)
        Path(folder, "info/attributes").write_bytes(b"* -export-ignore -export-subst\n")
        try:
            _git(folder, url, "fetch", "--depth=1", "--", url, revision)
            revision = "FETCH_HEAD"
        except NetworkError:  # a shortened hash, or a server that hands out only branches and tags
            _git(folder, url, "fetch", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        try:
            commit = _git(folder, url, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except NetworkError as error:
            raise BadInput(f"{url} has no branch, tag or commit {revision}. Check the part after `@`.") from error
        _git(folder, url, "archive", f"--prefix={commit}/", "--output=commit.tar", commit)
        with Path(folder, "commit.tar").open("rb") as archive:
            return commit, store.put(tars.write(tars.read(archive)))


def has_passed(url: str, revision: str, commit: str) -> bool:
    """Whether `revision` is a branch that has `commit` in its history."""
    with tempfile.TemporaryDirectory(prefix="envbuild-") as folder:
        _git(folder, url, "init", "--bare", "--quiet")
        branch = revision if revision == "HEAD" or revision.startswith("refs/heads/") else f"refs/heads/{revision}"
        listed = _git(folder, url, "ls-remote", "--", url, branch).split()
        if branch not in listed:
            return False
        _git(folder, url, "fetch", "--filter=tree:0", "--", url, branch)
        return commit in _git(folder, url, "rev-list", "FETCH_HEAD").split()


def _git(folder: str, url: str, *arguments: str) -> str:
    command = ["git", "--git-dir=.", *_FIXED_SETTINGS, *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=os.environ | {"GIT_TERMINAL_PROMPT": "0"}, capture_output=True)
    except FileNotFoundError as error:
        raise BadInput(f"{url} is a git requirement, and there is no `git` command. Install git.") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise NetworkError(redact(f"git cannot fetch {url}: {said}\nCheck the address, and git's login for it."))
    return done.stdout.decode().strip()
