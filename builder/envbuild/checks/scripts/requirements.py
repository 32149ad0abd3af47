"""Reports the requirements of each installed package, and the values needed to evaluate environment markers."""

import os
import platform
import sys
from typing import Any, Dict

from .distributions import installed


def main() -> Dict[str, Any]:
    return {
        "requires": {name: distribution.requires() for name, distribution in installed().items()},
        "markers": {
            "implementation_name": sys.implementation.name,
            "implementation_version": platform.python_version(),
            "os_name": os.name,
            "platform_machine": platform.machine(),
            "platform_python_implementation": platform.python_implementation(),
            "platform_release": platform.release(),
            "platform_system": platform.system(),
            "platform_version": platform.version(),
            "python_full_version": platform.python_version(),
            "python_version": "{}.{}".format(*sys.version_info),
            "sys_platform": sys.platform,
        },
    }
