"""From a request to a job, and from the job to a stored model."""
