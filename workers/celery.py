"""Where `celery -A recommender_workers` looks for the application."""

from .app import app

__all__ = ["app"]
