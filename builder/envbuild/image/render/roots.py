"""The directories in which build steps work. They differ between an image and a `make --prefix` installation."""

import re
from dataclasses import dataclass

from envbuild.model.image_spec import CUDA_HOME, PYTHON_HOME

_PATH_IN_VALUE = re.compile(r"(?<![^\s=:])/[^\s=:,]*")


@dataclass(frozen=True)
class Roots:
    """The absolute directories that build scripts read and write."""

    python: str
    cuda: str
    installers: str
    """The directory that holds uv and micromamba during the build."""
    tmp: str
    """The directory that holds a step's inputs and temporary files."""

    @property
    def staging(self) -> str:
        """The directory in which a script gathers its result, unless the result must be made in its final place."""
        return f"{self.tmp}/layer"

    @property
    def build_tools(self) -> str:
        """The prefix for Python packages that are only needed to build others."""
        return f"{self.tmp}/tools"

    def relocate(self, path: str) -> str:
        """Return the path below these roots that corresponds to a path in an image. Other paths are unchanged."""
        moves = {IN_IMAGE.python: self.python, IN_IMAGE.cuda: self.cuda, IN_IMAGE.installers: self.installers}
        for old, new in moves.items():
            if f"{path}/".startswith(f"{old}/"):
                return new + path.removeprefix(old)
        return path

    def relocate_variables(self, variables: dict[str, str]) -> dict[str, str]:
        """Relocate the paths in a lock's environment variables, which are written for an image."""
        return {
            name: _PATH_IN_VALUE.sub(lambda path: self.relocate(path[0]), value) for name, value in variables.items()
        }


IN_IMAGE = Roots(python=PYTHON_HOME, cuda=CUDA_HOME, installers="/usr/local/bin", tmp="/tmp")
