"""Private PostgreSQL and Redis servers on loopback, for tests and benchmarks."""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg2
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(pause)
    return value


def postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]]))
    if not found:
        raise RuntimeError(f"{name} is not installed. `make test` installs PostgreSQL.")
    return found


class _Server:
    """A context manager. `stop` and `start` keep the port, as a restart does."""

    stop_signal = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="recommender-"))
        self.port = free_port()
        self.password = secrets.token_hex(8)
        self.account = {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, cwd=self.folder, **self.account
            )
        until(lambda: self.process.poll() is not None or self.answers())
        if self.process.poll() is not None:
            raise RuntimeError(log.read_text())

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(_Server):
    stop_signal = signal.SIGQUIT  # no clean shutdown: the next start recovers as after a crash

    def __init__(self, durable=False):
        super().__init__()
        self.durable = durable
        self._numbers = itertools.count(1)
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = "-D data -U tester -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        command = [postgres_program("initdb"), *options.split()]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **self.account)

    def command(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories="
        return [postgres_program("postgres"), *options.split(), *([] if self.durable else ["-F"])]

    def url(self, database="postgres", user="tester", password=None):
        return f"postgresql://{user}:{password or self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        try:
            psycopg2.connect(self.url()).close()
        except psycopg2.OperationalError:
            return False
        return True

    def execute(self, statement):
        connection = psycopg2.connect(self.url())
        connection.autocommit = True
        connection.cursor().execute(statement)
        connection.close()

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(_Server):
    """Keeps nothing, so it restarts empty."""

    def command(self):
        options = f"--bind 127.0.0.1 --port {self.port} --requirepass {self.password} --save"
        return ["redis-server", *options.split(), ""]

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def answers(self):
        try:
            with redis.Redis.from_url(self.url, retry=None) as connection:
                return connection.ping()
        except redis.ConnectionError:
            return False
