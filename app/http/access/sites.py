"""Keeps other sites' pages from using the service through the browser of someone who can reach it."""

import re
from functools import lru_cache
from ipaddress import ip_address

from svmd.app.errors import ProblemError, quote
from svmd.app.settings import Settings

HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+?)\.?)(?::\d*)?", re.ASCII)
LONGEST_HOST = 261  # a name, its final dot and a port


class Sites:
    def __init__(self, settings: Settings) -> None:
        self._names = frozenset({"localhost", *settings.allowed_hosts})
        # A page has no key, so with keys any name is safe.
        self._any_host = "*" in self._names or (settings.has_keys and not settings.allowed_hosts)
        self._origins = frozenset(settings.cors_origins)

    def check_host(self, host: bytes) -> None:
        """A page can point its own name at this machine, and is then of the same origin as the service."""
        if self._any_host or not host or (len(host) <= LONGEST_HOST and _is_ours(host, self._names)):
            return
        detail = (
            f"This service does not answer to the name {quote(host.decode('latin-1'))}. "
            "Call it by its address, or add the name to SVMD_ALLOWED_HOSTS."
        )
        raise ProblemError("foreign_host", detail)

    def check_origin(self, origin: bytes, host: bytes) -> None:
        """A browser posts any page's form without asking first. Schemes differ behind a proxy for TLS."""
        page, own = origin.decode("latin-1").lower(), host.decode("latin-1").lower()
        if page in (f"http://{own}", f"https://{own}") or page in self._origins or "*" in self._origins:
            return
        detail = f"Pages from {quote(page)} may not send this request. Add that origin to SVMD_CORS_ORIGINS."
        raise ProblemError("foreign_origin", detail)


@lru_cache(maxsize=256)
def _is_ours(host: bytes, names: frozenset[str]) -> bool:
    """An address is always ours: only a name can be made to point somewhere else."""
    if not (parts := HOST.fullmatch(host.decode("latin-1").lower())):
        return False
    try:
        ip_address(parts["ipv6"] or parts["name"])
    except ValueError:
        return parts["name"] in names
    return True
