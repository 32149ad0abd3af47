"""Every package source on one loopback server, with packages that a test can add to or take away."""

import json
import re
from dataclasses import replace
from datetime import date

from packages import debian_suite, sha256, stanza, tar, wheel
from planning import matrix

from envbuild.cache.content import Cache
from envbuild.locking import lock
from envbuild.locking.sources.addresses import Sources
from envbuild.model import lockfile
from envbuild.model.environment import Environment, Framework
from envbuild.model.lock_spec import Installers, LockSpec, UserPackages

RECIPE = LockSpec(
    environment=Environment("x", (Framework("torch", "2.0.0"),), "3.10"),
    requirements=("torch==2.0.0",),
    as_of=date(2023, 6, 1),
    installers=Installers("1.0", "1.0", ("setuptools",)),
)
BINARY = "cp310-cp310-manylinux2014_x86_64"


def adding(*packages, lock_spec=RECIPE, **more):
    return replace(lock_spec, user_packages=UserPackages(packages, **more))


def by_name(made):
    return {file.name: file for file in made.files}


def versions(made, *names):
    found = {file.name: file.version for file in made.files}
    return [found.get(name) for name in names]


class World:
    def __init__(self, serve, home):
        self.home, self.files, self.pages, self.refusing = home, {}, {}, {}
        self.debs, self.conda, self.debian_day = {}, {}, "11 Jul 2026"
        self.overrides = {}
        self.server = serve(self._route, tls=True)
        self.url = self.server.url
        self.deb("dash", Essential="yes", Depends="libc6 (>= 2.34), libc-bin")
        self.deb("libc6", "2.36-1")
        self.deb("libc-bin", "2.36-1", Depends="libc6 (>> 2.36)")
        for name in ["apt", "ca-certificates", "libgomp1", "mawk", "netbase", "usr-is-merged", "g++", "make"]:
            self.deb(name)
        for name, version in [("micromamba", "1.0"), ("openssl", "3.0")]:
            self.conda_package(name, version)
        for version in ("3.10.1", "3.11.1"):
            self.conda_package("python", version, "openssl")
        for name in ("pip", "uv", "setuptools"):
            self.release(name, "1.0", "2020-01-01")
        self.release("numpy", "1.24", "2023-01-01")
        self.release("torch", "2.0.0", "2023-03-01", "numpy")

    def release(self, name, version, day, *requires, index="pypi", **options):
        self.upload(name, *wheel(name, version, requires=requires, **options), day, index)

    def source_release(self, name, version, day, *requires, index="pypi"):
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        about += "".join(f"Requires-Dist: {need}\n" for need in requires)
        stem = f"{name.replace('-', '_')}-{version}"
        self.upload(name, f"{stem}.tar.gz", tar({f"{stem}/PKG-INFO": about.encode()}, "gz"), day, index)

    def upload(self, name, filename, data, day, index):
        path = f"/files/{index}/{filename}"
        self.files[path] = data
        entry = {"filename": filename, "url": self.url + path, "hashes": {"sha256": sha256(data)}, "size": len(data)}
        if day:
            entry["upload-time"] = f"{day}T12:00:00Z"
        self.pages.setdefault(f"/{index}/{name}/", []).append(entry)

    def deb(self, name, version="1", **fields):
        """Replaces any earlier version, as Debian does."""
        self.debs[name] = stanza(name, version, data=f"{name} {version}".encode(), **fields)

    def conda_package(self, name, version, *depends):
        filename = f"{name}-{version}-0.conda"
        self.conda[filename] = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": depends}
        self.conda[filename] |= {"subdir": "linux-64", "size": 1, "sha256": sha256(filename.encode())}

    def sources(self):
        roots = {"pypi": "pypi", "conda-forge": "conda-forge", "debian": "debian", "debian-security": "security"}
        addresses = {name: f"{self.url}/{path}" for name, path in roots.items()}
        return Sources(addresses | {"debian-snapshot": self.url})

    def lock(self, lock_spec=RECIPE, previous=None, **options):
        """A lock, as it reads back from its file."""
        made = lock(lock_spec, self.sources(), Cache(self.home), previous=previous, **{"matrix": matrix()} | options)
        return lockfile.loads(lockfile.dumps(made).encode(), "the lock")

    def _route(self, path):
        if status := self.refusing.get(path.split("/")[1]):
            return lambda handler: handler.reply(b"", status)
        if path in self.overrides:
            return self.overrides[path]
        if path in self.pages:
            return lambda handler: self._page(handler, path)
        if found := re.fullmatch(r"/conda-forge/(linux-64|noarch)/repodata\.json", path):
            listed = self.conda if found[1] == "linux-64" else {}
            body = json.dumps({"info": {"subdir": found[1]}, "packages": {}, "packages.conda": listed}).encode()
            return lambda handler: handler.reply(body, Cache_Control="no-store")
        suites = debian_suite("/debian", "bookworm", self.debs.values())
        suites |= debian_suite("/security", "bookworm-security", [])
        if path.endswith("/InRelease") and path in suites:
            return suites[path].replace(b"11 Jul 2026", self.debian_day.encode())
        return suites.get(path) or self.files.get(path)

    def _page(self, handler, path):
        page = {"meta": {"api-version": "1.1"}, "name": path.split("/")[2], "files": self.pages[path], "versions": []}
        body = json.dumps(page).encode()
        handler.send_response(200)
        handler.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        handler.send_header("Content-Length", str(len(body)))
        handler.end_headers()
        handler.wfile.write(body)
