"""The error for an engine that cannot be used."""

from envbuild.errors import NoEngine


class Unusable(NoEngine):
    """No engine can be used. `doctor` shows the cause and the fix apart."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}. {fix}")
        self.cause, self.fix = cause, fix
