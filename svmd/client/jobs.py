"""Submits a job and follows it to its end. Ctrl-C cancels it."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event
from typing import TypeAlias
from uuid import uuid4

from svmd.client.errors import SvmdError, warn
from svmd.client.packing import Payload
from svmd.client.progress import progress_bar
from svmd.client.replies import Job
from svmd.client.transport import Transport

# A job is polled after a tenth of the time that it has taken so far, within these bounds.
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.02, 0.5
LABELS = {"train": "Training", "compare": "Comparing"}

# None draws a bar only at a terminal or in a notebook. A function is called with the job at each poll.
Progress: TypeAlias = bool | Callable[[Job], object] | None


def submit(transport: Transport, path: str, payload: Payload, idempotency_key: str | None) -> Job:
    key, sent = idempotency_key or str(uuid4()), Event()
    post = partial(transport.ask, Job, "POST", path, payload, query={"wait": 0}, idempotency_key=key)
    try:
        return post(on_sent=sent.set)
    except KeyboardInterrupt as interrupt:
        if sent.is_set():  # the server will make the job, and the same key gives its id
            with suppress(SvmdError):
                _cancel(transport, post().id, interrupt)
        raise


def follow(transport: Transport, job: Job, progress: Progress) -> Job:
    """Returns the job once it has succeeded, and raises its error otherwise."""
    issued: set[str] = set()
    start = time.monotonic()
    try:
        with progress_bar(
            LABELS.get(job.kind, "Working"), False if callable(progress) else progress
        ) as update:
            while True:
                update(job.progress, "queued" if job.status == "queued" else "")
                if callable(progress):
                    progress(job)
                if job.status in ("succeeded", "failed", "cancelled"):
                    break
                warn([notice for notice in job.warnings if notice.code not in issued])
                issued.update(notice.code for notice in job.warnings)
                time.sleep(min(max((time.monotonic() - start) / 10, MIN_POLL_SECONDS), MAX_POLL_SECONDS))
                job = transport.ask(Job, "GET", f"/jobs/{job.id}")
    except KeyboardInterrupt as interrupt:
        _cancel(transport, job.id, interrupt)
        raise
    except Exception as error:
        if isinstance(error, SvmdError):
            error.job_id = job.id
        error.add_note(f"The job may still be running. client.wait({job.id!r}) takes it up again.")
        raise
    if job.error:
        raise SvmdError.of(job.error.model_dump() | {"job_id": job.id})
    if job.status != "succeeded":
        raise SvmdError("job_cancelled", f"The job {job.id} was cancelled. Send it again.", job_id=job.id)
    return job


def _cancel(transport: Transport, job_id: str, interrupt: KeyboardInterrupt) -> None:
    try:
        transport.send("POST", f"/jobs/{job_id}/cancel")
    except SvmdError as error:
        interrupt.add_note(f"The job {job_id} was not cancelled. {error.detail}")
    else:
        interrupt.add_note(f"The job {job_id} was cancelled.")
