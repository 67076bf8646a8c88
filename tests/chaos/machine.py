"""What the long runs set up for themselves: a PostgreSQL server, a small disk, and networks."""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

# In the private network, the addresses of the model and the tools, and of PostgreSQL.
SERVICES, DATABASE = "10.77.0.1", "10.77.0.2"
NOBODYS_MAC = "02:00:00:00:00:01"


def run(command):
    subprocess.run(command.split(), check=True)


def go_private():
    """Starts this command again in namespaces of its own, so that its mounts and networks end with it."""
    if os.geteuid():
        sys.exit("This needs root, to mount a disk or to make network namespaces.")
    if not os.environ.get("CHAOS_PRIVATE"):
        os.execvpe(
            "unshare", ["unshare", "--mount", "--net", *sys.orig_argv], os.environ | {"CHAOS_PRIVATE": "1"}
        )
    run("ip link set lo up")
    for address in (SERVICES, DATABASE):
        run(f"ip address add {address}/32 dev lo")


def scratch_folder():
    folder = Path(tempfile.mkdtemp(prefix="opc-chaos-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def small_disk():
    folder = scratch_folder()
    run(f"mount -t tmpfs -o size=600m tmpfs {folder}")
    atexit.register(run, f"umount --lazy {folder}")
    return folder


class PostgreSQL:
    def __init__(self, folder, host):
        self.data, self.process = folder / "postgresql", None
        self.log = (scratch_folder() / "log").open("w")
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = shutil.which("initdb") or versions[-1]
        self.programs = Path(initdb).resolve().parent
        # PostgreSQL refuses to run as root.
        self.user = None if os.geteuid() else "postgres"
        self.data.mkdir()
        if self.user:
            shutil.chown(self.data, self.user)
        self._launch("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync").wait()
        with (self.data / "pg_hba.conf").open("a") as rules:
            rules.write("host all all 10.77.0.0/16 trust\n")
        with socket.create_server((host, 0)) as listener:
            self.host, self.port = host, listener.getsockname()[1]
        self.url = f"postgres://postgres@{host}:{self.port}/postgres"
        self.start()
        atexit.register(self.crash)

    def _launch(self, program, *arguments):
        command = [self.programs / program, "-D", self.data, *arguments]
        return subprocess.Popen(command, user=self.user, cwd="/", stdout=self.log, stderr=self.log)

    def start(self):
        """Starts it, unless it is running. It takes a moment to answer."""
        if not self.process or self.process.poll() is not None:
            # A checkpoint comes soon, so that recovery is short and the log of writes stays small.
            options = ("-k", "", "-c", "max_wal_size=64MB")
            self.process = self._launch("postgres", "-h", self.host, "-p", str(self.port), *options)

    def is_ready(self):
        ready = [self.programs / "pg_isready", "-q", "-h", self.host, "-p", str(self.port)]
        return subprocess.run(ready).returncode == 0

    def crash(self):
        """`kill -9` of all its processes."""
        if self.process.poll() is not None:
            return False
        postmaster = psutil.Process(self.process.pid)
        postmaster.suspend()
        for process in [*postmaster.children(), postmaster]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        return True


class Network:
    """A namespace with one cable to the model and the tools, and another to the database."""

    def __init__(self, number):
        self.holder = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; cat"], stdin=-1, stdout=-1)
        self.holder.stdout.readline()
        self.prefix = f"nsenter --net=/proc/{self.holder.pid}/ns/net"
        for cable, address in enumerate((SERVICES, DATABASE)):
            name, subnet = f"cable{number}{cable}", f"10.77.{number}{cable}"
            run(f"ip link add name {name} type veth peer name {name} netns {self.holder.pid}")
            for prefix, end in (("", 1), (self.prefix, 2)):
                run(f"{prefix} ip address add {subnet}.{end}/24 dev {name}")
                run(f"{prefix} ip link set {name} up")
            run(f"{self.prefix} ip route add {address} via {subnet}.1")
        self.neighbours = [("", f"{subnet}.2 dev {name}"), (self.prefix, f"{subnet}.1 dev {name}")]

    def cut(self):
        """Packets to and from the database vanish, and neither end is told."""
        for prefix, neighbour in self.neighbours:
            run(f"{prefix} ip neighbour replace {neighbour} lladdr {NOBODYS_MAC} nud permanent")

    def heal(self):
        for prefix, neighbour in self.neighbours:
            run(f"{prefix} ip neighbour delete {neighbour}")
