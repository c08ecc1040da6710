"""Private PostgreSQL and Redis servers on loopback, and processes, for tests and benchmarks."""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import psutil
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

    def __init__(self, password=None):
        self.folder = Path(tempfile.mkdtemp(prefix="recommender-"))
        self.port = free_port()
        self.password = password or secrets.token_hex(8)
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

    def __init__(self, durable=False, password=None):
        super().__init__(password)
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
        password = quote(password or self.password, safe="")
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        try:
            psycopg2.connect(self.url()).close()
        except psycopg2.OperationalError:
            return False
        return True

    def execute(self, statement, url=None):
        with closing(psycopg2.connect(url or self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def new_database(self, template="template1"):
        """The URL of an empty database, or of a copy."""
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


class PgBouncer(_Server):
    """In transaction mode, in front of a `Postgres`."""

    def __init__(self, postgres):
        super().__init__(postgres.password)
        self.account = postgres.account
        self.folder.chmod(0o755)
        (self.folder / "users").write_text(f'"tester" "{self.password}"')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\nserver_round_robin = 1\n"
        )

    def command(self):
        return [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "pgbouncer.ini"]

    url, answers = Postgres.url, Postgres.answers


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


def environment(**variables):
    """This one's, without its settings, and with this Python's commands first on the PATH."""
    foreign = ("RECOMMENDER_", "CELERY_", "PG")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**kept, "PATH": path, **variables}


class Process:
    """A command in the background, in a folder that holds its log. A context manager."""

    def __init__(self, command, variables, folder):
        descriptor, self._log = tempfile.mkstemp(".log", dir=folder)
        with os.fdopen(descriptor, "a") as output:
            self.popen = subprocess.Popen(
                command,
                env=environment(**variables),
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    @property
    def log(self):
        return Path(self._log).read_text()

    @property
    def is_alive(self):
        return self.popen.poll() is None

    @property
    def children(self):
        return [child.pid for child in psutil.Process(self.pid).children()]

    def kill(self):
        """`kill -9`, of the children too."""
        if self.is_alive:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()
