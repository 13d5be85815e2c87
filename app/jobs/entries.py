"""The jobs' entries in DBOS's queue."""

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy import Connection, Engine

APPLICATION = "svmd"
# DBOS runs only workflows of its own version. This is fixed so that queued jobs survive an upgrade.
APPLICATION_VERSION = "1"
QUEUE = "jobs"
WORKFLOW = "run_job"
SERIALIZER = DBOSPortableJSONSerializer()  # the default is pickle


def migrate(engine: Engine) -> None:
    """Creates or updates DBOS's tables."""
    DBOS.migrate(engine.url.render_as_string(hide_password=False))


class Entries:
    def __init__(self, engine: Engine) -> None:
        self._client = DBOSClient(
            system_database_engine=engine,
            application_name=APPLICATION,
            serializer=SERIALIZER,
            retry_connection_errors=False,
        )

    def register(self, poll_seconds: float) -> None:
        """`run_job` in worker.py explains the limit of one."""
        self._client.register_queue(QUEUE, worker_concurrency=1, polling_interval_sec=poll_seconds)

    def add(self, connection: Connection, job_id: str) -> None:
        options: EnqueueOptions = {
            "queue_name": QUEUE,
            "workflow_name": WORKFLOW,
            "workflow_id": job_id,
            "app_version": APPLICATION_VERSION,
        }
        self._client.enqueue_in_transaction(connection, options, job_id)

    def cancel(self, job_id: str) -> None:
        self._client.cancel_workflow(job_id)

    def delete(self, job_id: str) -> None:
        self._client.delete_workflow(job_id)
