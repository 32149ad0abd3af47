"""A sitecustomize.py for source builds. It makes torch report the target GPU to a setup.py that looks for one."""

import os
import sys
from importlib.machinery import PathFinder
from types import SimpleNamespace


class AfterTorch:
    """Finds torch as usual, and patches it once it has loaded."""

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_patch(torch):
                load(torch)
                patch(torch.cuda)

            spec.loader.exec_module = load_and_patch
        return spec


def patch(cuda):
    major, minor = map(int, os.environ["ENVBUILD_CAPABILITY"].split("."))
    gpu = SimpleNamespace(name="The planned card", major=major, minor=minor)
    cuda.is_available = lambda: True
    cuda.device_count = lambda: 1
    cuda.current_device = lambda: 0
    cuda.get_device_name = lambda device=None: gpu.name
    cuda.get_device_capability = lambda device=None: (major, minor)
    cuda.get_device_properties = lambda device=None: gpu


sys.meta_path.insert(0, AfterTorch())
