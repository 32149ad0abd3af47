"""Looking up what the git branches, tags and URLs of an unlocked plan point to, so that no outdated image is reused."""

from functools import partial

from envbuild.errors import NetworkError
from envbuild.pipeline.resolution import Planned, UrlContents


def current_url_contents(planned: Planned) -> UrlContents:
    """Return the commits and hashes that an image of the plan must contain. Offline, any existing image is accepted."""
    services, environment = planned.project.services, planned.environment
    requirements = [text for text in planned.plan.lock_spec.user_packages.packages if "://" in text]
    if services.offline or not requirements:
        return UrlContents()
    from packaging.markers import Marker

    from envbuild.cache.parallel import run_all
    from envbuild.locking.direct import current_content, parse_direct_reference

    sources, cache = services.online_sources, services.cache
    pinned = planned.previous.layers.get("packages", ()) if planned.previous else ()
    markers = environment.platform.markers(environment.python)
    errors: list[str] = []

    def look_up(url: str) -> str | None:
        try:
            return current_content(url, sources, cache, pinned)
        except NetworkError as error:
            cause = error.message.partition("\n")[0]
            errors.append(cause)
            services.reporter.warn(f"{cause}\nIf this request already has an image, it is used, and may be outdated.")
            return None

    references = filter(None, map(parse_direct_reference, requirements))
    urls = [each.url for each in references if not each.marker or Marker(each.marker).evaluate(markers)]
    with cache.in_use():
        ids = frozenset(filter(None, run_all([partial(look_up, url) for url in urls], cache)))
    return UrlContents(ids, tuple(errors))
