"""A model on a server, with shortcuts to the client's methods."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from svmd.client import replies
from svmd.client.display import Report, model_html, model_text
from svmd.client.errors import SvmdError
from svmd.client.files import Destination

if TYPE_CHECKING:
    from svmd.client.client import Client


class Model(replies.Model):
    """Each method calls the client's for this exact version."""

    _client: "Client | None" = PrivateAttr(default=None)

    @classmethod
    def of(cls, client: "Client", reply: replies.Model) -> "Model":
        model = cls.model_construct(**dict(reply))
        model._client = client
        return model

    def predict(self, data: Any, **options: Any) -> Any:
        return self._connected().predict(self, data, **options)

    def evaluate(self, data: Any = None, y: Any = None, **options: Any) -> replies.Evaluation:
        return self._connected().evaluate(self, data, y, **options)

    def drift(self, data: Any = None, **options: Any) -> replies.Drift:
        return self._connected().drift(self, data, **options)

    def live(self, **options: Any) -> replies.Live:
        return self._connected().live(self, **options)

    def explain(self, data: Any, **options: Any) -> replies.Explanations:
        return self._connected().explain(self, data, **options)

    def diagnostics(self, **options: Any) -> replies.Diagnostics:
        return self._connected().diagnostics(self, **options)

    def report(self) -> Report:
        return self._connected().report(self)

    def export(self, to: Destination | None = None, **options: Any) -> Any:
        return self._connected().export_model(self, to, **options)

    def _connected(self) -> "Client":
        if self._client is None:
            raise ValueError(f"A pickled model has no client. Call client.get_model({self.id!r}).")
        return self._client

    def __getstate__(self) -> dict[Any, Any]:
        """A pickle must not hold the client's API key."""
        detached = self.model_copy()
        detached._client = None
        return super(Model, detached).__getstate__()

    def __repr__(self) -> str:
        return model_text(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        assessment = None
        with suppress(SvmdError, RuntimeError, ValueError):  # the server is gone, or the client is closed
            assessment = self.diagnostics(limit=0).assessment
        return model_html(self, assessment)
