"""Selects the matrix's facts about third-party packages that apply to one environment."""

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

_MAX_SUGGESTIONS = 3


@dataclass(frozen=True)
class MatrixFacts:
    """The compatibility matrix's knowledge of third-party packages, applied to one environment."""

    matrix: Matrix
    environment: Environment

    @property
    def framework_versions(self) -> dict[str, str]:
        return {framework.name: framework.version for framework in self.environment.frameworks}

    @property
    def companions(self) -> dict[str, str]:
        """Maps each package that is known to break on newer releases of a framework to that framework's name."""
        return {name: row.framework for row in self.matrix.packages.companions for name in row.names}

    def rules_for(self, name: str, version: str) -> list[PackageRule]:
        """Return the compatibility rules for a release of a package in this environment."""
        rules = self.matrix.packages.rules_of(name, Version(version).base_version)
        return [rule for rule in rules if rule.applies_beside(self.framework_versions)]

    def source_rules(self, name: str) -> list[SourceRule]:
        """Return the rules for building a package from source in this environment."""
        cuda = self.environment.cuda
        return [rule for rule in self.matrix.packages.sources if rule.applies(name, self.framework_versions, cuda)]

    def satisfies(self, rule: PackageRule) -> bool:
        """Return whether this environment has the framework, CUDA and cuDNN versions that a rule needs."""
        gpu = self.environment.gpu
        return rule.is_met_by(self.framework_versions, (gpu.cuda, gpu.cudnn) if gpu else None)

    def debian_dependencies(self, files: Iterable[LockedFile]) -> dict[str, list[str]]:
        """Return the Debian packages that each Python package needs. Packages that need none are left out."""
        dependencies = {
            file.name: [name for rule in self.rules_for(file.name, file.version) for name in rule.debian]
            for file in files
        }
        return {name: debs for name, debs in dependencies.items() if debs}

    def companion_date_caps(self, names: Collection[str]) -> dict[str, date]:
        """Return a date cap for each package that is a framework's companion or is named after a framework.

        The cap is the day before that framework's next minor release.
        """
        caps: dict[str, date] = {}
        companions = self.companions
        for framework, version in self.framework_versions.items():
            row = self.matrix.frameworks.get(framework)
            if row and (successor := _successor_date(row.releases, version)):
                prefixes = (framework, *row.names)
                related = [name for name in names if name.startswith(prefixes) or companions.get(name) == framework]
                caps |= dict.fromkeys(related, successor - timedelta(days=1))
        return caps

    def releases_satisfying(self, rules: Sequence[PackageRule]) -> tuple[Framework, ...]:
        """Return a few other framework releases that satisfy one of the rules: one per minor version, nearest first."""
        suggestions: list[Framework] = []
        for framework in self.environment.frameworks:
            row = self.matrix.frameworks[framework.name]
            relevant = [rule for rule in rules if framework.name in rule.needs or (rule.cuda and row.builds)]
            by_minor = {
                minor(release.version): release
                for release in row.releases
                if any(self._would_satisfy(rule, framework.name, release.version) for rule in relevant)
            }
            current = next((release.date for release in row.releases if release.version == framework.version), date.max)
            distances = {release.version: abs(release.date - current) for release in by_minor.values()}
            nearest = sorted(distances.keys() - {framework.version}, key=lambda version: (distances[version], version))
            suggestions += [Framework(framework.name, version) for version in nearest[:_MAX_SUGGESTIONS]]
        return tuple(suggestions)

    def alias_version(self, alias: str, version: str) -> str:
        """Return the version to pin an alias distribution to: `version`, or `X.Y.*` if PyPI lacks that release."""
        rows = (row for framework in self.matrix.frameworks.values() for row in framework.releases)
        is_missing = any(row.version == version and alias in row.without for row in rows)
        return f"{minor(version)}.*" if is_missing else version

    def known_release(self, name: str, version: str) -> Framework | None:
        """Return the newest release of a framework in the matrix that is no later than `version`."""
        earlier = [row for row in self.matrix.frameworks[name].releases if numbers(row.version) <= numbers(version)]
        return Framework(name, earlier[-1].version) if earlier else None

    def _would_satisfy(self, rule: PackageRule, name: str, version: str) -> bool:
        builds = self.matrix.frameworks[name].builds_of(version) if self.environment.gpu else []
        return rule.is_met_by({name: version}, (builds[0].cuda, builds[0].cudnn) if builds else None)


def _successor_date(releases: Sequence[Release], version: str) -> date | None:
    """Return the date of the first minor release that followed `version`. Before 1.0, any later release counts."""
    length = 3 if version.startswith("0.") else 2
    first_dates: dict[tuple[int, ...], date] = {}
    for release in releases:
        first_dates.setdefault(numbers(release.version)[:length], release.date)
    series = numbers(version)[:length]
    # The date is compared too, because TensorFlow 2.0 was released before 1.15.
    later = [day for other, day in first_dates.items() if other > series and day > first_dates.get(series, date.max)]
    return min(later, default=None)
