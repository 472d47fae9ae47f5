"""Private database servers on loopback, and independent clients for them.

    source = Postgres.shared().database()
    source.execute("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    self.millrace("connect", "shop", source.url)
    source.query("SELECT id FROM t")  # [(1,)]

A server ends with the test program at the latest. Where it is not installed, the test is skipped.
"""

import atexit
import contextlib
import ctypes
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PR_SET_PDEATHSIG = 1
PATIENCE = 120


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name
        self.url = f"{server.scheme}://{server.user}@127.0.0.1:{server.port}/{name}"

    def connect(self, **options):
        """A DB-API connection that commits each statement, until it is told BEGIN."""
        return self.server.connect(self.name, **options)

    def execute(self, script):
        with contextlib.closing(self.connect()) as connection:
            self.server.run_script(connection.cursor(), script)

    def query(self, sql):
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return [tuple(row) for row in cursor.fetchall()]


class Server:
    """`settings` are added to the server's own, which allow capture from its log."""

    account = None

    @classmethod
    def shared(cls):
        """The one that all tests of a program use, each with databases of its own."""
        if "instance" not in vars(cls):
            cls.instance = cls()
        return cls.instance

    def __init__(self, **settings):
        if not Path(self.program).exists():
            raise unittest.SkipTest(f"{self.program} is not installed")
        self.settings = {**self.defaults, **settings}
        self.folder = Path(tempfile.mkdtemp(prefix="millrace-server-"))
        self.port = free_port()
        self.numbers = itertools.count(1)
        self.process = None
        self.identity = {}
        if self.account and os.geteuid() == 0:
            account = pwd.getpwnam(self.account)
            self.identity = dict(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
            os.chown(self.folder, account.pw_uid, account.pw_gid)
        atexit.register(self.close)
        subprocess.run(
            self.install_command(), check=True, capture_output=True, cwd=self.folder, **self.identity
        )
        self.start()

    def start(self):
        """Starts it, also after stop() or kill(), and waits until it answers."""
        prctl = ctypes.CDLL(None).prctl
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, self.crash_signal),
                **self.identity,
            )
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return self.connect(self.first_database).close()
            except self.client().OperationalError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.03)

    def end(self, number):
        if self.process is not None:
            self.process.send_signal(number)
            self.process.wait(PATIENCE)

    def stop(self):
        self.end(self.stop_signal)

    def kill(self):
        """Ends it as a crash does: the next start has to recover."""
        self.end(self.crash_signal)

    def close(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def database(self, name=None):
        """A new, empty database."""
        name = name or f"db{next(self.numbers)}"
        Database(self, self.first_database).execute(self.create_database.format(name))
        return Database(self, name)


class Postgres(Server):
    scheme = "postgresql"
    user = account = first_database = "postgres"
    programs = Path(os.environ.get("MILLRACE_TEST_POSTGRES", "/usr/lib/postgresql/15/bin"))
    program = programs / "postgres"
    stop_signal, crash_signal = signal.SIGINT, signal.SIGQUIT
    create_database = "CREATE DATABASE {}"
    defaults = dict(
        wal_level="logical", fsync="off", max_replication_slots=100, max_wal_senders=30, max_slot_wal_keep_size="100GB"
    )

    def install_command(self):
        options = "-U postgres -A trust -E UTF8 --no-locale --lc-ctype=C.UTF-8 --no-sync -D data"
        return [self.programs / "initdb", *options.split()]

    def command(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        return [self.program, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *settings]

    def client(self):
        import psycopg2

        return psycopg2

    def connect(self, name, **options):
        options = dict(host="127.0.0.1", port=self.port, user=self.user, dbname=name) | options
        connection = self.client().connect(**options)
        connection.autocommit = True
        return connection

    def run_script(self, cursor, script):
        cursor.execute(script)


class MariaDB(Server):
    scheme = "mariadb"
    user, first_database = "root", "mysql"
    program = Path("/usr/sbin/mariadbd")
    stop_signal, crash_signal = signal.SIGTERM, signal.SIGKILL
    create_database = "CREATE DATABASE {} CHARACTER SET utf8mb4"
    defaults = dict(log_bin="bin", binlog_format="ROW", binlog_row_metadata="FULL", server_id=1)
    # Waiting for the disk is most of the time of DDL, and a killed process loses no write without it.
    haste = ["--debug-no-sync", "--innodb-flush-method=nosync"]

    def common_options(self):
        user = ["--user=root"] if os.geteuid() == 0 else []
        # A server that starts deletes all temporary tables in its folder for those.
        folders = [f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        return ["--no-defaults", *folders, "--innodb-log-file-size=16M", *self.haste, *user]

    def install_command(self):
        options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        return ["mariadb-install-db", *self.common_options(), *options]

    def command(self):
        place = [f"--socket={self.folder}/socket", "--bind-address=127.0.0.1", f"--port={self.port}"]
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        return [self.program, *self.common_options(), *place, *settings]

    def client(self):
        import pymysql

        return pymysql

    def connect(self, name, **options):
        options = dict(host="127.0.0.1", port=self.port, user=self.user, database=name) | options
        many = self.client().constants.CLIENT.MULTI_STATEMENTS
        return self.client().connect(autocommit=True, charset="utf8mb4", client_flag=many, **options)

    def run_script(self, cursor, script):
        cursor.execute(script)
        while cursor.nextset():
            pass


class DurableMariaDB(MariaDB):
    """It waits for the disk as a real one does, which a benchmark must count."""

    haste = []


class RabbitMQ(Server):
    """`settings` are lines of rabbitmq.conf. The user is guest, with the password guest.

    broker = RabbitMQ.shared()
    queue = broker.queue()
    broker.publish(queue, [b"one", b"two"], ids=["1", "2"])
    """

    program = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
    stop_signal, crash_signal = signal.SIGTERM, signal.SIGKILL
    defaults = {}

    @property
    def url(self):
        return f"amqp://127.0.0.1:{self.port}"

    def install_command(self):
        return ["true"]

    def spawn(self, command, **options):
        prctl = ctypes.CDLL(None).prctl
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
                **options,
            )

    def start(self):
        import pika

        if self.process is None:
            self.mapper_port = free_port()
            self.mapper = self.spawn(["epmd", "-address", "127.0.0.1", "-port", str(self.mapper_port)])
        (self.folder / "rabbitmq.conf").write_text("".join(f"{k} = {v}\n" for k, v in self.settings.items()))
        own = dict(
            NODENAME="test@localhost",
            NODE_IP_ADDRESS="127.0.0.1",
            NODE_PORT=self.port,
            DIST_PORT=free_port(),
            PID_FILE=self.folder / "pid",
            MNESIA_BASE=self.folder / "data",
            LOG_BASE=self.folder / "logs",
            CONFIG_FILE=self.folder / "rabbitmq.conf",
            CONF_ENV_FILE=self.folder / "environment",
            ENABLED_PLUGINS_FILE=self.folder / "plugins",
            SERVER_ADDITIONAL_ERL_ARGS="+sbwt none +sbwtdcpu none +sbwtdio none",
            # With this the script gives way to the broker, which signals then reach.
            ALLOW_INPUT="1",
            SERVER_START_ARGS="-noinput",
        )
        environment = {f"RABBITMQ_{name}": str(value) for name, value in own.items()} | dict(
            HOME=str(self.folder),
            ERL_EPMD_PORT=str(self.mapper_port),
            ERL_EPMD_ADDRESS="127.0.0.1",
            ERL_FLAGS="-kernel inet_dist_use_interface {127,0,0,1}",
        )
        self.process = self.spawn([self.program], env=os.environ | environment, stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return self.connect().close()
            except pika.exceptions.AMQPError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.1)

    def close(self):
        super().close()
        self.mapper.kill()
        self.mapper.wait()

    def connect(self):
        import pika

        return pika.BlockingConnection(pika.ConnectionParameters("127.0.0.1", self.port, heartbeat=0))

    def configure(self, **settings):
        """Changes settings of the running broker, for the channels that open from now on."""
        calls = "".join(f"ok = rpc:call(test@localhost, application, set_env, [rabbit, {k}, {v}])," for k, v in settings.items())
        command = ["erl", "-noshell", "-sname", "setter@localhost", "-dist_listen", "false", "-eval", calls + "halt()."]
        environment = dict(HOME=str(self.folder), ERL_EPMD_PORT=str(self.mapper_port), ERL_EPMD_ADDRESS="127.0.0.1")
        subprocess.run(command, env=os.environ | environment, cwd=self.folder, check=True, capture_output=True)

    def queue(self, name=None, **arguments):
        """Declares a durable queue, and gives its name."""
        name = name or f"queue{next(self.numbers)}"
        with self.connect() as connection:
            connection.channel().queue_declare(name, durable=True, arguments=arguments)
        return name

    def publish(self, queue, bodies, ids=None):
        """The messages are on the broker's disk when this returns."""
        import pika

        with self.connect() as connection:
            channel = connection.channel()
            channel.tx_select()
            for body, id in zip(bodies, ids or itertools.repeat(None)):
                channel.basic_publish("", queue, body, pika.BasicProperties(delivery_mode=2, message_id=id))
            channel.tx_commit()

    def depth(self, queue):
        """The messages that are ready, which those in a consumer's hands are not."""
        with self.connect() as connection:
            return connection.channel().queue_declare(queue, passive=True).method.message_count
