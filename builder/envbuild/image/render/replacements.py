"""The metadata that is installed for a package that another member of its family replaces.

With it, `pip check` and `importlib.metadata` find the requirement met, and `pip install` does not add the package.
"""

from envbuild.model.lock import Lock


def metadata_files(lock: Lock) -> dict[str, str]:
    """Return the text of each file, by its path below site-packages."""
    files = {}
    for replaced in lock.replacements:
        directory = f"{replaced.name.replace('-', '_')}-{replaced.version}.dist-info"
        files[f"{directory}/METADATA"] = (
            f"Metadata-Version: 2.1\nName: {replaced.name}\nVersion: {replaced.version}\n"
            f"Summary: Has no files of its own. envbuild installed {replaced.by} in its place.\n"
            f"Requires-Dist: {replaced.by}\n"
        )
        files[f"{directory}/RECORD"] = f"{directory}/METADATA,,\n{directory}/RECORD,,\n"
    return files
