"""A conda channel for rattler, which writes any address that it is given into its cache."""

from base64 import b64encode
from urllib.parse import unquote, urlsplit

import rattler
from rattler.networking import AddHeadersMiddleware, AuthenticationMiddleware, MirrorMiddleware, RetryMiddleware

from envbuild.util.redact import redact

_TIMEOUT = 300


def open_channel(address: str) -> tuple[rattler.Channel, rattler.Client]:
    """The channel at an address with no secret in it, and a client that puts the secrets back into each request."""
    parts, public = urlsplit(address), redact(address)
    with_token = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    def login(host: str, path: str) -> dict[str, str] | None:
        if "@" not in parts.netloc or host.strip("[]") != parts.hostname:
            return None
        pair = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}

    client = rattler.Client(
        [
            RetryMiddleware(),
            MirrorMiddleware({f"{public}/": [f"{with_token}/"]}),
            AddHeadersMiddleware(login),
            AuthenticationMiddleware(),  # ~/.netrc, and what conda's own tools have stored
        ],
        timeout=_TIMEOUT,
    )
    return rattler.Channel(public), client
