"""Telling workers about runs. A message carries only a run's id, and may be lost or repeated."""

from concurrent.futures import Future
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from celery import Celery

from recommender.errors import QueueError
from recommender.settings import Settings

TASK = "recommender.run"
_PATIENCE_SECONDS = 4


def url_of(settings: Settings) -> str:
    if settings.broker_url is None:
        raise QueueError(
            "No broker_url is set. Set RECOMMENDER_BROKER_URL, for example to redis://localhost/0."
        )
    return settings.broker_url.get_secret_value()


def celery_app(settings: Settings, **options: Any) -> Celery:
    """The configuration that senders, workers and beat share."""
    app = Celery("recommender", broker=url_of(settings), **options)
    app.conf.update(
        task_default_queue="recommender",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_timeout=2,
        broker_transport_options={"socket_timeout": 3, "socket_connect_timeout": 2},
    )
    return app


def send(settings: Settings, run_ids: list[int]) -> None:
    """Answers within a few seconds, even when the broker or its name server is silent."""
    app = celery_app(settings, set_as_current=False)
    sent: Future[None] = Future()

    def publish() -> None:
        try:
            with app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                for run_id in run_ids:
                    app.send_task(TASK, [run_id], connection=connection)
            sent.set_result(None)
        except Exception as error:
            sent.set_exception(error)
        finally:
            app.close()

    Thread(target=publish, daemon=True).start()
    try:
        sent.result(_PATIENCE_SECONDS)
    except Exception as error:
        url = urlsplit(app.conf.broker_url)
        cause = str(error).rstrip(".") or "it does not answer"
        if url.password:
            cause = cause.replace(url.password, "***").replace(unquote(url.password), "***")
        place = url.netloc.rpartition("@")[2] or url.path
        raise QueueError(f"Cannot reach the broker at {place}: {cause}.") from None
