"""Checks the Host and Origin headers, against DNS rebinding and cross-site request forgery."""

import re
from functools import lru_cache
from ipaddress import ip_address

from svmd.app.errors import ProblemError, quote
from svmd.app.settings import Settings

HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+?)\.?)(?::\d*)?", re.ASCII)
MAX_HOST_LENGTH = 261  # a name, its final dot and a port


class SitePolicy:
    def __init__(self, settings: Settings) -> None:
        self._names = frozenset({"localhost", *settings.allowed_hosts})
        # An attacker's page has no key, so any host name is safe once keys are required.
        self._any_host = "*" in self._names or (settings.has_keys and not settings.allowed_hosts)
        self._origins = frozenset(settings.cors_origins)

    def check_host(self, host: bytes) -> None:
        """Blocks DNS rebinding, where a site points its own name at this host to become same-origin."""
        if self._any_host or not host or (len(host) <= MAX_HOST_LENGTH and _is_allowed(host, self._names)):
            return
        detail = (
            f"This service does not answer to the name {quote(host.decode('latin-1'))}. "
            "Call it by its address, or add the name to SVMD_ALLOWED_HOSTS."
        )
        raise ProblemError("foreign_host", detail)

    def check_origin(self, origin: bytes, host: bytes) -> None:
        """Blocks cross-site form posts, which have no preflight. A TLS proxy may change the scheme."""
        page, own = origin.decode("latin-1").lower(), host.decode("latin-1").lower()
        if page in (f"http://{own}", f"https://{own}") or page in self._origins or "*" in self._origins:
            return
        detail = f"Pages from {quote(page)} may not send this request. Add that origin to SVMD_CORS_ORIGINS."
        raise ProblemError("foreign_origin", detail)


@lru_cache(maxsize=256)
def _is_allowed(host: bytes, names: frozenset[str]) -> bool:
    """An IP address is always allowed, since only a name can be rebound."""
    if not (parts := HOST.fullmatch(host.decode("latin-1").lower())):
        return False
    try:
        ip_address(parts["ipv6"] or parts["name"])
    except ValueError:
        return parts["name"] in names
    return True
