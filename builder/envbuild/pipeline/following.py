"""Finding out what a request's git branches, tags and URLs point to now, where no lock pins them."""

from dataclasses import replace
from functools import partial

from envbuild.errors import NetworkError
from envbuild.model.platform import LINUX_AMD64
from envbuild.pipeline.goal import Goal
from envbuild.services import Services


def with_current_contents(goal: Goal, services: Services) -> Goal:
    """Return the goal with the commits and hashes that its image must have. Offline, any earlier image will do."""
    with_url = [text for text in goal.plan.lock_spec.user_packages.packages if "://" in text] if goal.plan else []
    if services.offline or not with_url:
        return goal
    # These are slow to load, and most requests have no URL.
    from packaging.markers import Marker

    from envbuild.cache.parallel import run_all
    from envbuild.locking.direct import address_in, current_content

    sources, cache = services.sources, services.cache
    kept = goal.previous.layers.get("packages", ()) if goal.previous else ()
    markers = LINUX_AMD64.markers(goal.environment.python)
    unreachable: list[str] = []

    def ask(url: str) -> str | None:
        assert sources
        try:
            return current_content(url, sources, cache, kept)
        except NetworkError as error:
            cause = error.message.partition("\n")[0]
            unreachable.append(cause)
            services.reporter.warn(f"{cause}\nIf an image was made for this request, it is used and may be outdated.")
            return None

    addresses = filter(None, map(address_in, with_url))
    urls = [address.url for address in addresses if not address.marker or Marker(address.marker).evaluate(markers)]
    with cache.in_use():
        contents = frozenset(filter(None, run_all([partial(ask, url) for url in urls], cache)))
    return replace(goal, contents=contents, unreachable=tuple(unreachable))
