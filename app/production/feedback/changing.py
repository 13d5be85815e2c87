"""Labels and erases logged rows. These functions block, so call them with `run_writer`."""

import json
import time
from collections.abc import Iterator, Sequence

from sqlalchemy import Engine

from svmd.app.db.writes import short_transaction
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.app.models.log import reading, store
from svmd.app.models.log.buffer import FLUSH_SECONDS
from svmd.app.models.log.entries import sent_id, stored_id
from svmd.app.models.log.store import EVERY_MODEL, Scope
from svmd.app.models.schemas import Model
from svmd.app.production.feedback.labels import read_labels
from svmd.app.production.feedback.schemas import EraseRequest, Erasure, Feedback, FeedbackRequest

STEP_IDS = 5000  # in one statement or transaction
QUIET_SECONDS = 2.5 * FLUSH_SECONDS  # an id that has not arrived by then is taken to be in no buffer
MAX_WAIT_SECONDS = 30
MAX_NAMED = 5


def add_labels(engine: Engine, request: FeedbackRequest) -> Feedback:
    if len(request.labels) != len(request.ids):
        detail = f"There are {len(request.ids)} ids and {len(request.labels)} labels. Give one for each id."
        raise ProblemError("length_mismatch", detail, field="labels")
    key, versions = _covered(engine, request.model_id)
    ids = list(map(stored_id, request.ids))
    task = _task_of(engine, key, versions, ids)
    versions = [version for version in versions if version.task == task]
    read, warnings = read_labels(request, versions)
    labels = {row_id: json.dumps(label) for row_id, label in zip(ids, read, strict=True) if label is not None}
    scope = Scope(key, [version.id for version in versions], task)
    _await_rows(engine, scope, list(labels))
    unmatched = []
    for step in _steps(list(labels)):
        with short_transaction(engine) as connection:
            found = store.set_labels(connection, scope, {row_id: labels[row_id] for row_id in step})
        unmatched += [row_id for row_id in step if row_id not in found]
    if unmatched:
        warnings.append(_unmatched_warning(unmatched, key, versions[0]))
    return Feedback(matched=len(labels) - len(unmatched), unmatched=len(unmatched), warnings=warnings)


def erase_rows(engine: Engine, request: EraseRequest) -> Erasure:
    scope = Scope(EVERY_MODEL, None)
    if request.model_id is not None:
        key, versions = _covered(engine, request.model_id)
        scope = Scope(key, [version.id for version in versions])
    ids, n_erased = list(dict.fromkeys(map(stored_id, request.ids))), 0
    _await_rows(engine, scope, ids)
    for step in _steps(ids):
        with short_transaction(engine) as connection:
            n_erased += store.erase(connection, scope, step)
    return Erasure(erased=n_erased, unmatched=len(ids) - n_erased)


def _covered(engine: Engine, reference: str) -> tuple[str, list[Model]]:
    """A Scope's key, which is a bare name or else a model's id, and the versions that it covers."""
    with engine.connect() as connection:
        versions = reading.covered(connection, reference)
    return reference if reference == versions[0].name else versions[0].id, versions


def _task_of(engine: Engine, key: str, versions: list[Model], ids: list[str]) -> str:
    """If a name's versions differ in task, the labels are for the newest that predicted some of the ids."""
    if len({version.task for version in versions}) > 1:
        for version in versions:
            if len(_missing(engine, Scope(key, [version.id]), ids)) < len(ids):
                return version.task
    return versions[0].task


def _await_rows(engine: Engine, scope: Scope, ids: list[str]) -> None:
    """Waits while the ids arrive from other servers' buffers, so that the reply counts them.

    A row that comes later still gets the change, from `log_changes`.
    """
    started = progressed = time.monotonic()
    while missing := _missing(engine, scope, ids):
        moment = time.monotonic()
        if len(missing) < len(ids):
            ids, progressed = missing, moment
        if moment - progressed > QUIET_SECONDS or moment - started > MAX_WAIT_SECONDS:
            return
        time.sleep(FLUSH_SECONDS / 5)


def _missing(engine: Engine, scope: Scope, ids: list[str]) -> list[str]:
    with engine.connect() as connection:
        found = set[str]().union(*(store.find(connection, scope, step) for step in _steps(ids)))
    return [row_id for row_id in ids if row_id not in found]


def _steps(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[start : start + STEP_IDS] for start in range(0, len(ids), STEP_IDS))


def _unmatched_warning(unmatched: list[str], key: str, model: Model) -> Notice:
    named = listing([quote(sent_id(row_id)) for row_id in unmatched[:MAX_NAMED]], MAX_NAMED)
    message = (
        f"The log lacks {len(unmatched):,} of the ids, such as {named}. Either this model did not predict "
        "them with ids, or their rows have left the log."
    )
    if model.name and key != model.name:
        message += f" To cover every version, send the bare name {model.name}."
    return Notice(code="ids_unmatched", message=message)
