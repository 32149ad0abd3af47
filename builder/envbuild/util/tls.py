"""Makes Python accept the same TLS certificates as Docker, curl and uv."""

from urllib3.util import ssl_


def accept_common_private_cas() -> None:
    """Turn off the strict X.509 profile that urllib3 applies on Python 3.13 and later.

    That profile refuses a CA without `keyUsage`, such as those that Harbor's and Docker's guides create. Signatures,
    dates and host names are still checked. The setting is changed at its source because docker-py and the connections
    to HTTPS proxies create TLS contexts that envbuild cannot reach.
    """
    ssl_.VERIFY_X509_STRICT = 0  # type: ignore[attr-defined, assignment, misc, unused-ignore]
