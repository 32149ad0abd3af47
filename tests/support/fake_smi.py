"""A stand-in for nvidia-smi, since tests have no card."""

import sys

H100 = {"name": "NVIDIA H100 80GB HBM3", "uuid": "GPU-1a2b", "pci.device_id": "0x233010DE", "compute_cap": "9.0"}

_PROGRAM = """#!{python} -S
import sys
fields = sys.argv[1].partition("=")[2].split(",")
for card in {cards!r}:
    for field in fields:
        if field not in card:
            print('Field "%s" is not a valid field to query.' % field)
            sys.exit(2)
    print(", ".join(card[field] for field in fields))
{afterwards}
"""


def install(directory, cards=(), afterwards=""):
    """Each card maps the fields that its driver knows to their values. `afterwards` is Python."""
    program = directory / "nvidia-smi"
    program.write_text(_PROGRAM.format(python=sys.executable, cards=list(cards), afterwards=afterwards))
    program.chmod(0o755)
