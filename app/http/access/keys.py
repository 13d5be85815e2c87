"""Checks a request's key against the level that its route needs."""

from hashlib import sha256
from hmac import compare_digest

from svmd.app.errors import ProblemError
from svmd.app.http.access.levels import Level
from svmd.app.settings import Settings


class Keyring:
    def __init__(self, settings: Settings) -> None:
        # Digests all have the same length, so comparing them does not leak a key's length.
        self._digests = [
            (sha256(key.get_secret_value().encode()).digest(), level)
            for keys, level in ((settings.predict_keys, Level.PREDICT), (settings.api_keys, Level.FULL))
            for key in keys
        ]

    def check(self, authorization: bytes, needed: Level) -> None:
        if needed is Level.OPEN:
            return
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            detail = "This service needs a key. Send it in the header Authorization: Bearer KEY."
            raise ProblemError("missing_key", detail)
        granted = self._level_of(key.strip())
        if granted is Level.OPEN:
            raise ProblemError(
                "invalid_key", "The key is not one of this service's. Ask its operator for one."
            )
        if granted < needed:
            detail = "This key may only predict (/predict, /predict/file and /v2). Use one of SVMD_API_KEYS."
            raise ProblemError("predict_only_key", detail)

    def _level_of(self, key: bytes) -> Level:
        """Compares against every key in constant time, so timing does not reveal a partial match."""
        sent, granted = sha256(key).digest(), Level.OPEN
        for digest, level in self._digests:
            if compare_digest(sent, digest):
                granted = level
        return granted
