"""What `run` and the exported files add to an image, so that people can work in it."""

from envbuild.frameworks import profile
from envbuild.model.environment import Environment

HOME = "/home/user"

CHECKOUT_VARIABLE = "ENVBUILD_CHECKOUT"
"""Where the Python files of the project's own packages are imported from, if not from /work."""

ISOLATED = {"PYTHONNOUSERSITE": "1"}
"""Where the home is the user's real one, and the packages in its .local would shadow the verified ones."""

PTX_CACHE_SIZE = {"CUDA_CACHE_MAXSIZE": str(4 * 2**30)}
"""The driver's largest. What it compiles for one framework on a newer card overflows the default."""


def home_name(environment: Environment) -> str:
    """Return the start of a home volume's name. The user's id and the project's key follow it.

    Adding a package keeps the name. Another framework, CUDA or Python changes it, because some frameworks leave files
    in the home that their other releases misread.
    """
    frameworks = [f"{framework.name}{framework.version}" for framework in environment.frameworks]
    stack = f"cuda{environment.gpu.cuda}" if environment.gpu else "cpu"
    return "-".join(["envbuild-home", *frameworks, stack, f"py{environment.python}"])


def cache_variables(environment: Environment, home: str = HOME) -> dict[str, str]:
    """The variables for compile caches that would otherwise be off, too small, or outside the home."""
    variables: dict[str, str] = {}
    if environment.gpu:
        variables |= PTX_CACHE_SIZE
    for framework in environment.frameworks:
        variables |= {name: f"{home}/{directory}" for name, directory in profile(framework.name).caches.items()}
    return variables


def memory_variables(environment: Environment) -> dict[str, str]:
    """The variables with which a job takes a card's memory as it did when it was verified: only as it needs it."""
    variables: dict[str, str] = {}
    if environment.gpu:
        for framework in environment.frameworks:
            variables |= profile(framework.name).share_gpu_variables
    return variables


def variables(environment: Environment) -> dict[str, str]:
    # In a home that lasts, one `pip install` would shadow the verified packages in every later run.
    return cache_variables(environment) | memory_variables(environment) | {"PYTHONUSERBASE": "/tmp/python"}
