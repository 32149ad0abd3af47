"""Finding the paths that two distributions both install, before either is installed.

uv installs wheels in parallel, so wheels that have different content for one path must be installed one at a time to
give the same layer in every build. The order is worked out at build time so that no lock needs to record it.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

from envbuild.cache import tars
from envbuild.cache.parallel import run_all
from envbuild.cache.records import recall
from envbuild.errors import Conflict
from envbuild.image.build.installed_files import SITE_PACKAGES, Files, files_of_installation, files_of_wheel
from envbuild.image.build.layers import DOWNLOADERS, LayerCache
from envbuild.locking.names import is_protected
from envbuild.model.image_spec import PYTHON_HOME
from envbuild.model.location import some_of
from envbuild.model.lock import LayerName, Lock, LockedFile

_PACKAGED_BY_MISTAKE = re.compile(
    rf"""
    {SITE_PACKAGES}(tests?|docs?|examples?|samples?|benchmarks?)/.*
    | {SITE_PACKAGES}(__init__|setup|conftest|tests?)\.py
    | {SITE_PACKAGES}jupyter\.py  # the same launcher, in jupyter 1.0 and in jupyter-core
    | ({SITE_PACKAGES})?(?![^/]*\.(py|pth|so)$)[^/]+
    | .*/(?i:licen[cs]e|copying|notice|authors|readme|changelog)[^/.]*(\.(txt|md|rst))?
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, eq=False)
class _Distribution:
    name: str
    files: Files
    layer: LayerName
    wheel: LockedFile | None = None


@dataclass(frozen=True)
class _Overlap:
    earlier: _Distribution
    later: _Distribution
    paths: list[str]
    """The paths that both distributions install, with different contents."""

    @property
    def significant(self) -> list[str]:
        """The paths whose content can change how either distribution works."""
        return [
            path
            for path in self.paths
            if not _PACKAGED_BY_MISTAKE.fullmatch(path)
            and not (self.earlier.files[path].is_namespace and self.later.files[path].is_namespace)
        ]


class Overlaps:
    """Rejects a lock whose packages would overwrite a framework's files, and warns about other shared files."""

    def __init__(self, lock: Lock, layer_cache: LayerCache) -> None:
        """Read the lock's wheels. A wheel is downloaded unless the cache has the list of its files."""
        cache, reporter, fetch = layer_cache.cache, layer_cache.reporter, layer_cache.get
        self._lock, self._cache, self._reporter = lock, cache, reporter

        def read(layer: LayerName, wheel: LockedFile) -> _Distribution:
            files = recall(
                cache, "wheel-files", wheel.sha256, Files, lambda: files_of_wheel(fetch(wheel), wheel.filename)
            )
            return _Distribution(wheel.name, files, layer, wheel)

        jobs = [partial(read, layer, wheel) for layer, wheel in self._wheels()]
        self._installed = run_all(jobs, cache, workers=DOWNLOADERS)
        found = _overlaps(self._installed)
        self._report(found)
        racing = set()
        for overlap in found:
            if overlap.earlier.layer == overlap.later.layer:
                racing |= {overlap.earlier, overlap.later}
        self.install_order: tuple[LockedFile, ...] = tuple(
            distribution.wheel for distribution in self._installed if distribution.wheel and distribution in racing
        )
        """The wheels that must be installed one at a time, in this order."""

    def check_layer(self, layer: Path) -> None:
        """Check the layer of a step that builds sources. Call this for each such layer, from the bottom up."""

        def read() -> dict[str, Files]:
            with layer.open("rb") as stream:
                return files_of_installation(tars.read(stream), f"{PYTHON_HOME[1:]}/")

        self._check_built(recall(self._cache, "layer-files", layer.name, dict[str, Files], read))

    def check_directory(self, directory: Path) -> None:
        """Check the files that a step which builds sources has installed into a directory of the host."""
        files = {path.relative_to(directory).as_posix(): path for path in directory.rglob("*") if path.is_file()}
        self._check_built(files_of_installation(tars.of_files(files)))

    def _check_built(self, installed: Mapping[str, Files]) -> None:
        wheels = {distribution.name for distribution in self._installed if distribution.layer == "packages"}
        listed = sorted(installed.items())
        built = [_Distribution(name, files, "packages") for name, files in listed if name not in wheels]
        self._installed += built
        self._report([overlap for overlap in _overlaps(self._installed) if overlap.later in built])

    def _wheels(self) -> list[tuple[LayerName, LockedFile]]:
        """Return the wheels from the bottom layer up. Within a layer, the one whose files should win comes last."""
        lock = self._lock

        def precedence(wheel: LockedFile) -> tuple[object, ...]:
            is_required, is_optional = wheel.name in lock.required, wheel.name in lock.optional
            # Of two builds of one project, the larger usually has the other's features too.
            return is_protected(wheel.name, lock.environment), is_required, is_optional, wheel.size, wheel.name

        layers: list[LayerName] = ["framework", "packages"]
        if "packages" in lock.layers or lock.builds:  # otherwise the framework's step need not wait for CUDA's wheels
            layers = ["cuda", "cudnn", *layers]
        wheels = {
            layer: [file for file in lock.layers.get(layer, ()) if file.is_wheel and not file.take] for layer in layers
        }
        return [(layer, wheel) for layer in layers for wheel in sorted(wheels[layer], key=precedence)]

    def _report(self, overlaps: Sequence[_Overlap]) -> None:
        relevant = [overlap for overlap in overlaps if overlap.later.layer == "packages" and overlap.significant]
        for overlap in relevant:
            for owner, other in ((overlap.earlier, overlap.later), (overlap.later, overlap.earlier)):
                if is_protected(owner.name, self._lock.environment) and other.layer == "packages":
                    raise Conflict(
                        f"{other.name} would overwrite files of {owner.name}: {_shown(overlap.significant)}. "
                        f"A framework's files must stay as they are, so leave out {other.name} or the package that "
                        "requires it, and lock again."
                    )
        for overlap in relevant:
            earlier, later = overlap.earlier.name, overlap.later.name
            self._reporter.warn(
                f"{earlier} and {later} both install {_shown(overlap.significant)}. {later} is installed after "
                f"{earlier}, so its files are kept. If you need only one of the two, leave the other out."
            )


def _overlaps(distributions: Sequence[_Distribution]) -> list[_Overlap]:
    owners: Mapping[str, list[_Distribution]] = defaultdict(list)
    for distribution in distributions:
        for path in distribution.files:
            owners[path].append(distribution)
    differing = defaultdict(list)
    for path in sorted(path for path, its_owners in owners.items() if len(its_owners) > 1):
        for earlier, later in combinations(owners[path], 2):
            if earlier.name != later.name and earlier.files[path] != later.files[path]:
                differing[earlier, later].append(path)
    return [_Overlap(earlier, later, paths) for (earlier, later), paths in differing.items()]


def _shown(paths: Sequence[str]) -> str:
    return some_of([path.removeprefix(SITE_PACKAGES) for path in paths], 1)
