"""What the matrix knows of the user's packages, as it bears on one environment."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from packaging.version import Version

from envbuild.matrix import Matrix
from envbuild.matrix.packages import PackageRule, SourceRule
from envbuild.matrix.schema import Release
from envbuild.matrix.versions import minor, numbers
from envbuild.model.environment import Environment, Framework
from envbuild.model.lock import LockedFile

_MOST_RELEASES = 3


@dataclass(frozen=True)
class Facts:
    matrix: Matrix
    environment: Environment

    @property
    def releases(self) -> dict[str, str]:
        return {framework.name: framework.version for framework in self.environment.frameworks}

    def rules_for(self, name: str, version: str) -> list[PackageRule]:
        rules = self.matrix.packages.rules_of(name, Version(version).base_version)
        return [rule for rule in rules if rule.applies_beside(self.releases)]

    def source_rules(self, name: str) -> list[SourceRule]:
        cuda = self.environment.cuda
        return [rule for rule in self.matrix.packages.sources if rule.applies(name, self.releases, cuda)]

    def is_met(self, rule: PackageRule) -> bool:
        gpu = self.environment.gpu
        return rule.is_met_by(self.releases, (gpu.cuda, gpu.cudnn) if gpu else None)

    def debian_for(self, files: Iterable[LockedFile]) -> dict[str, list[str]]:
        """For each of these packages that needs some of Debian's, their names."""
        needs = {
            file.name: [name for rule in self.rules_for(file.name, file.version) for name in rule.debian]
            for file in files
        }
        return {name: debs for name, debs in needs.items() if debs}

    @property
    def companions(self) -> dict[str, str]:
        """The framework of each package that is known to admit releases of it that it fails beside."""
        return {name: row.framework for row in self.matrix.packages.companions for name in row.names}

    def last_days(self, names: Collection[str]) -> dict[str, date]:
        """For each of a framework's companions, and those named after it, the last day before it had a successor."""
        days: dict[str, date] = {}
        companions = self.companions
        for framework, version in self.releases.items():
            row = self.matrix.frameworks.get(framework)
            if row and (successor := _successor(row.releases, version)):
                ours = [n for n in names if n.startswith((framework, *row.names)) or companions.get(n) == framework]
                days |= dict.fromkeys(ours, successor - timedelta(days=1))
        return days

    def releases_meeting(self, rules: Sequence[PackageRule]) -> tuple[Framework, ...]:
        """Other releases of the frameworks, one of each minor and the nearest first, that meet one of these rules."""
        found: list[Framework] = []
        for framework in self.environment.frameworks:
            row = self.matrix.frameworks[framework.name]
            ours = [rule for rule in rules if framework.name in rule.needs or (rule.cuda and row.builds)]
            meeting = {
                minor(release.version): release
                for release in row.releases
                if any(self._would_meet(rule, framework.name, release.version) for rule in ours)
            }
            today = next((release.date for release in row.releases if release.version == framework.version), date.max)
            distances = {release.version: abs(release.date - today) for release in meeting.values()}
            nearest = sorted(distances.keys() - {framework.version}, key=lambda version: (distances[version], version))
            found += [Framework(framework.name, version) for version in nearest[:_MOST_RELEASES]]
        return tuple(found)

    def twin_version(self, twin: str, version: str) -> str:
        """What a framework's other package is resolved as: the same version, or its minor where PyPI lacks that."""
        rows = (row for framework in self.matrix.frameworks.values() for row in framework.releases)
        return f"{minor(version)}.*" if any(row.version == version and twin in row.without for row in rows) else version

    def known_release(self, name: str, version: str) -> Framework | None:
        """The matrix's newest release of a framework that is no later than this one."""
        earlier = [row for row in self.matrix.frameworks[name].releases if numbers(row.version) <= numbers(version)]
        return Framework(name, earlier[-1].version) if earlier else None

    def _would_meet(self, rule: PackageRule, name: str, version: str) -> bool:
        builds = self.matrix.frameworks[name].builds_of(version) if self.environment.gpu else []
        return rule.is_met_by({name: version}, (builds[0].cuda, builds[0].cudnn) if builds else None)


def _successor(releases: Sequence[Release], version: str) -> date | None:
    """The day on which a later minor first came out after this one, or before 1.0 any later release."""
    length = 3 if version.startswith("0.") else 2
    firsts: dict[tuple[int, ...], date] = {}
    for release in releases:
        firsts.setdefault(numbers(release.version)[:length], release.date)
    ours = numbers(version)[:length]
    # TensorFlow 2.0 came before 1.15, and so did not succeed it.
    later = [day for other, day in firsts.items() if other > ours and day > firsts.get(ours, date.max)]
    return min(later, default=None)
