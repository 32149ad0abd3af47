"""The home directory and environment variables that `run` and the exported files add to an image."""

from envbuild.frameworks import profile
from envbuild.model.environment import Environment

HOME = "/home/user"

CHECKOUT_VARIABLE = "ENVBUILD_CHECKOUT"
"""The variable that names the directory from which local packages are imported, if that is not /work."""

ISOLATED = {"PYTHONNOUSERSITE": "1"}
"""Variables for running with the user's real home, whose ~/.local packages would shadow the verified ones."""

PTX_CACHE_SIZE = {"CUDA_CACHE_MAXSIZE": str(4 * 2**30)}
"""The largest kernel cache that the driver allows. Compiling one framework for a newer GPU overflows the default."""


def home_name(environment: Environment) -> str:
    """Return the start of a home volume's name. The user's id and the project's key follow it.

    Adding a package keeps the name. Another framework, CUDA or Python changes it, because some frameworks leave files
    in the home that their other releases misread.
    """
    frameworks = [f"{framework.name}{framework.version}" for framework in environment.frameworks]
    stack = f"cuda{environment.gpu.cuda}" if environment.gpu else "cpu"
    return "-".join(["envbuild-home", *frameworks, stack, f"py{environment.python}"])


def cache_variables(environment: Environment, home: str = HOME) -> dict[str, str]:
    """Return the variables for compile caches that would otherwise be disabled, too small, or outside the home."""
    variables: dict[str, str] = {}
    if environment.gpu:
        variables |= PTX_CACHE_SIZE
    for framework in environment.frameworks:
        variables |= {name: f"{home}/{directory}" for name, directory in profile(framework.name).caches.items()}
    return variables


def memory_variables(environment: Environment) -> dict[str, str]:
    """Return the variables that make frameworks allocate GPU memory on demand, as they do during verification."""
    variables: dict[str, str] = {}
    if environment.gpu:
        for framework in environment.frameworks:
            variables |= profile(framework.name).share_gpu_env
    return variables


def variables(environment: Environment) -> dict[str, str]:
    """Return the environment variables for a container that has a persistent home volume."""
    # If ~/.local persisted, one `pip install` would shadow the verified packages in every later run.
    return cache_variables(environment) | memory_variables(environment) | {"PYTHONUSERBASE": "/tmp/python"}
