"""An LRU cache of loaded models, bounded in bytes. A hit needs no query and no thread."""

import asyncio
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar, cast

from cachetools import LRUCache
from sqlalchemy import Connection, Engine

from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.errors import ProblemError
from svmd.app.models import store
from svmd.app.models.parts import ModelParts
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

POLL_SECONDS = 0.25  # so another server's change is seen within a second
MAX_REFERENCES = 10_000
ENTRY_BYTES = 16 << 10  # the Python objects around a model's arrays


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Loaded = TypeVar("Loaded", bound=Sized)
Result = TypeVar("Result")
Load: TypeAlias = Callable[[ModelParts, Settings], Loaded]
Key: TypeAlias = tuple[str, object]  # a model's id, and the function that loaded it


class ModelCache:
    """Use it only on the event loop. Models never change, but a name or alias can move to another."""

    def __init__(self, engine: Engine, settings: Settings, load_for_prediction: Load[Sized]) -> None:
        self._load_for_prediction = load_for_prediction
        self._engine, self._settings, max_bytes = engine, settings, settings.model_cache_bytes
        self._ids: LRUCache[str, str] = LRUCache(MAX_REFERENCES)  # reference to model id
        # The same for loaded models, but never invalidated. It is used while the database is down.
        self._last_known: LRUCache[str, str] = LRUCache(MAX_REFERENCES)
        # A model over the bound takes the whole cache, rather than being loaded again for each request.
        self._loaded: LRUCache[Key, Sized] = LRUCache(
            max_bytes, getsizeof=lambda loaded: min(loaded.nbytes + ENTRY_BYTES, max_bytes)
        )
        self._loading: dict[Key, asyncio.Task[Sized]] = {}
        self._preloads: set[asyncio.Task[None]] = set()
        self._changes = 0  # counts invalidations, to notice one that happens during a query
        self._revision: int | None = None
        self.database_answers = True

    async def get(self, reference: str, load: Load[Loaded]) -> Loaded:
        known = self._ids if self.database_answers else self._last_known
        if (loaded := self._loaded.get((known.get(reference, ""), load))) is None:
            try:
                loaded = await self._fetch(reference, load)
            except DATABASE_FAILURES:
                if (loaded := self._loaded.get((self._last_known.get(reference, ""), load))) is None:
                    raise
        return cast(Loaded, loaded)

    def forget_references(self, model: Model) -> None:
        """Call before replying that a model was created or deleted, so the user's next request sees it."""
        self.forget(model.id, model.name or "", f"{model.name}@{model.version}")

    def forget(self, *references: str) -> None:
        """Invalidates references that this process has just changed in the database."""
        self._changes += 1
        self.database_answers = True
        for reference in references:
            self._ids.pop(reference, None)

    def forget_all(self) -> None:
        """For a process that does not `poll`. Its next request looks its model up again."""
        self.forget(*self._ids)

    async def poll(self) -> None:
        """Looks for other processes' changes. Loaded models stay available while the database is down."""
        try:
            if (revision := await self._query(store.revision)) != self._revision:
                await self._refresh()
                self._revision = revision
        except DATABASE_FAILURES:
            self.database_answers = False
            raise
        self.database_answers = True

    async def _refresh(self) -> None:
        ids, changes = {model_id for model_id, _ in self._loaded}, self._changes
        references = await self._query(store.references, ids)
        deleted = ids - references.keys()
        for reference, known in list(self._last_known.items()):
            if known not in ids or reference in references:
                continue
            if store.is_alias(reference) and (known, self._load_for_prediction) in self._loaded:
                self._preloads.add(task := asyncio.create_task(self._preload(reference)))
                task.add_done_callback(self._preloads.discard)
            else:
                del self._last_known[reference]
        self._last_known.update(references)
        self._ids.clear()
        if changes == self._changes:  # otherwise they may already be stale
            self._ids.update(references)
        self._changes += 1
        for key in [key for key in self._loaded if key[0] in deleted]:
            del self._loaded[key]

    async def _preload(self, alias: str) -> None:
        """Loads an alias's new version. Until then, the old one remains the fallback for an outage."""
        try:
            await self._fetch(alias, self._load_for_prediction)
        except ProblemError:
            self._last_known.pop(alias, None)
        except DATABASE_FAILURES:
            pass  # `poll` reports it

    async def _fetch(self, reference: str, load: Load[Sized], deleted_id: str | None = None) -> Sized:
        changes = self._changes
        model, references = await self._query(_look_up, reference)
        if changes == self._changes:  # otherwise the answer may already be stale
            self._ids.update(references)
        key = (model.id, load)
        if (loaded := self._loaded.get(key)) is None:
            if key not in self._loading:  # requests that arrive together share one load
                self._loading[key] = asyncio.create_task(self._load(key, load, model))
            try:
                loaded = await asyncio.shield(self._loading[key])
            except ProblemError as error:
                if error.problem.code != "model_not_found" or model.id == deleted_id:
                    raise
                # It was deleted while it loaded, and a name or alias now means another.
                return await self._fetch(reference, load, deleted_id=model.id)
        self._last_known.update(references)
        return loaded

    async def _load(self, key: Key, load: Load[Sized], model: Model) -> Sized:
        try:
            self._loaded[key] = loaded = await self._query(_load_stored, load, model, self._settings)
            return loaded
        finally:
            del self._loading[key]

    async def _query(self, query: Callable[..., Result], *arguments: Any) -> Result:
        def run() -> Result:
            with self._engine.connect() as connection:
                return query(connection, *arguments)

        return await asyncio.to_thread(run)


def _load_stored(connection: Connection, load: Load[Sized], model: Model, settings: Settings) -> Sized:
    return load(store.parts(connection, model), settings)


def _look_up(connection: Connection, reference: str) -> tuple[Model, dict[str, str]]:
    model = store.get_readable(connection, reference)
    return model, store.references(connection, [model.id])
