"""Lists models and jobs with a generated client, and prints each model's task. Argument: the URL."""

import json
import sys

from svmd_client import Client
from svmd_client.api.jobs import get_job, list_jobs
from svmd_client.api.models import get_model, list_models

client = Client(sys.argv[1])
models = [get_model.sync(model.id, client=client) for model in list_models.sync(client=client).items]
jobs = [get_job.sync(job.id, client=client) for job in list_jobs.sync(client=client).items]
tasks = {
    "models": {model.id: model.task for model in models},
    "jobs": {job.model_id: job.model.task for job in jobs},
}
print(json.dumps(tasks))
