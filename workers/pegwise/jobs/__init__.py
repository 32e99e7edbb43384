"""The worker process and its kinds of job."""
