"""Tiny but well-formed packages and indexes."""

import gzip
import hashlib
import io
import lzma
import tarfile
import zipfile
from urllib.parse import quote

import zstandard

from envbuild.model.lock import LockedFile


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def locked(path, data, source="conda-forge", name="thing", **more):
    return LockedFile(name, "1.0", source, path, len(data), sha256(data), **more)


def tar(files, compression=""):
    """A str value is a symbolic link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
                archive.addfile(info)
            else:
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def conda(files):
    return zipped({"pkg-thing.tar.zst": zstandard.compress(tar(files))})


def deb(files):
    def member(name, data):
        return f"{name:<16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)

    return b"!<arch>\n" + member("debian-binary", b"2.0\n") + member("data.tar.xz", tar(files, "xz"))


def wheel(name, version, tag="py3-none-any", requires=(), files=None):
    """Its file name and bytes."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    contents = {
        **(files or {}),
        f"{stem}.dist-info/METADATA": metadata + "".join(f"Requires-Dist: {need}\n" for need in requires),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    return f"{stem}-{tag}.whl", zipped({**contents, record: "".join(f"{path},,\n" for path in [*contents, record])})


def python_index(root, projects, hashes=True):
    """Routes of an HTML index, like PyTorch's: no sizes and no upload times. `projects` maps names to wheels."""
    routes = {}
    for project, files in projects.items():
        fragments = {name: f"#sha256={sha256(data)}" if hashes else "" for name, data in files}
        links = [(name, f"{root}/{quote(name)}{fragment}") for name, fragment in fragments.items()]
        routes[f"{root}/{project}/"] = "".join(f'<a href="{url}">{name}</a><br/>' for name, url in links).encode()
        routes |= {f"{root}/{name}": data for name, data in files}
    return routes


def stanza(name, version="1", path=None, data=b"", **fields):
    fields = {"Package": name, "Version": version, **fields, "Filename": path or f"pool/{name}_{version}.deb"}
    fields |= {"Size": len(data), "SHA256": sha256(data)}
    return "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items())


def debian_suite(root, suite, stanzas, origin="Debian", area="main"):
    """Routes of an unsigned suite."""
    listing, name = lzma.compress("\n".join(stanzas).encode()), f"{area}/binary-amd64/Packages.xz"
    release = f"Origin: {origin}\nDate: Sat, 11 Jul 2026 10:16:37 UTC\nSHA256:\n {sha256(listing)} 1 {name}\n"
    return {f"{root}/dists/{suite}/InRelease": release.encode(), f"{root}/dists/{suite}/{name}": listing}


def flat_repository(root, debs):
    """Routes of a repository like NVIDIA's. `debs` maps (name, version) to bytes."""
    names = {key: "{}_{}_amd64.deb".format(*key) for key in debs}
    listing = "\n".join(stanza(*key, f"./{names[key]}", data) for key, data in debs.items())
    return {f"{root}/Packages.gz": gzip.compress(listing.encode())} | {f"{root}/{names[k]}": debs[k] for k in debs}
