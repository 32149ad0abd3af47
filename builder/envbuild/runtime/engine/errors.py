"""The error for a container engine that cannot be used."""

from envbuild.errors import NoEngine


class EngineUnusable(NoEngine):
    """No container engine can be used. `cause` and `fix` are separate so that `doctor` can show them apart."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}. {fix}")
        self.cause, self.fix = cause, fix
