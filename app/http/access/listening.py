"""Refuses to listen beyond the loopback interface without a key, unless that is explicitly allowed."""

import logging
import socket
from ipaddress import ip_address

from svmd.app.settings import Settings

MIN_KEY_LENGTH = 16

logger = logging.getLogger(__name__)


def check_listening(settings: Settings, host: str) -> None:
    keys = (*settings.api_keys, *settings.predict_keys)
    if any(len(key) < MIN_KEY_LENGTH for key in keys):
        logger.warning("A key has under %d characters, so it could be guessed.", MIN_KEY_LENGTH)
    if keys or _is_loopback(host):
        return
    if not settings.allow_no_key:
        raise PermissionError(
            f"anyone who reaches {host!r} could read and delete every model. Set SVMD_API_KEYS, "
            "or SVMD_ALLOW_NO_KEY=true if something in front of the service checks its callers"
        )
    logger.warning("There is no key, so anyone who reaches %r can read and delete every model.", host)


def _is_loopback(host: str) -> bool:
    """Resolves the host as the server does. An empty host means every interface."""
    found = socket.getaddrinfo(host or None, 0, flags=socket.AI_PASSIVE)
    return all(ip_address(address[0]).is_loopback for *_, address in found)
