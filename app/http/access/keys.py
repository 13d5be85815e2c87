"""Checks a request's key against the level that its route needs."""

from hashlib import sha256
from hmac import compare_digest

from svmd.app.errors import ProblemError
from svmd.app.http.access.levels import Level
from svmd.app.settings import Settings


class Keyring:
    def __init__(self, settings: Settings) -> None:
        # Digests have one length, so that comparing them does not give away a key's.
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
        held = self._level_of(key.strip())
        if held is Level.OPEN:
            raise ProblemError(
                "invalid_key", "The key is not one of this service's. Ask its operator for one."
            )
        if held < needed:
            detail = "This key may only predict (/predict, /predict/file and /v2). Use one of SVMD_API_KEYS."
            raise ProblemError("predict_only_key", detail)

    def _level_of(self, key: bytes) -> Level:
        """Every key is compared in full, so the time taken says nothing of how near a guess came."""
        sent, held = sha256(key).digest(), Level.OPEN
        for digest, level in self._digests:
            if compare_digest(sent, digest):
                held = level
        return held
