"""Measures how often `envbuild explain` lists the right cause first, on the public reports in explain_reports.yaml.

python benchmarks/explain_accuracy.py DIRECTORY [--set development]

The reports' texts belong to their authors, and are not in this repository. Save the program output that each report
quotes in DIRECTORY, as OWNER+REPOSITORY+NUMBER.log.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import yaml

from envbuild.diagnose.explain import HARMLESS, Cause, explain

NO_FAULT = "none"


def text_file(directory: Path, address: str) -> Path:
    owner, repository, _, number = address.split("/")[-4:]
    return directory / f"{owner}+{repository}+{number}.log"


def verdict(label: str, first: Cause | None) -> str:
    if first is None or first.id == HARMLESS:
        return "right" if label == NO_FAULT else "no cause named"
    if first.id == label:
        return "right and certain" if first.certain else "right guess"
    return "wrong and certain" if first.certain else "wrong guess"


def main() -> None:
    sets = yaml.safe_load(Path(__file__).with_name("explain_reports.yaml").read_text("utf-8"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--set", choices=list(sets), default="held-out")
    options = parser.parse_args()
    labels = sets[options.set]
    if absent := [address for address in labels if not text_file(options.directory, address).is_file()]:
        parser.error(f"{len(absent)} texts are absent. Save {absent[0]} as {text_file(options.directory, absent[0])}.")

    faults: Counter[str] = Counter()
    sound: Counter[str] = Counter()
    lines = []
    for address, label in labels.items():
        first = next(iter(explain(text_file(options.directory, address).read_text("utf-8"))), None)
        outcome = verdict(label, first)
        (sound if label == NO_FAULT else faults)[outcome] += 1
        if not outcome.startswith("right"):
            lines.append(f"{address}: {first.id if first else 'nothing'} for {label} ({outcome})")
    for title, counts in (("With a set-up fault", faults), ("With none", sound)):
        lines.append(f"{title}: {counts.total()}")
        lines += [f"  {outcome}: {count} ({count / counts.total():.0%})" for outcome, count in counts.most_common()]
    sys.stdout.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
