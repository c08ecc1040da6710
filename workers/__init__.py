"""The Celery application: a thin layer over the pipeline."""
