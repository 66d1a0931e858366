"""PostgreSQL, an S3 server and a Dask cluster over TLS, as plain processes on loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4

import httpx
from processes import Program, free_port, missing


def need(*packages):
    for package in packages:
        if find_spec(package) is None:
            missing(f"{package} is absent: install q3dist's `integration` extra.")


def _postgres_programs():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if shutil.which("pg_config"):
        folders.insert(
            0, Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        )
    for folder in folders:
        if (folder / "initdb").exists():
            return folder
    return missing("PostgreSQL's server programs are absent.")


class Postgres:
    def __init__(self):
        need("psycopg")
        self._programs, self._port = _postgres_programs(), free_port()
        # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="q3dist-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=q3dist", "--auth=trust", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-o", options, "--log", self._folder / "log")

    def crash(self):
        """Stop with no checkpoint and no goodbye to clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def stop(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def new_database(self):
        import psycopg

        server, name = f"postgresql://q3dist@127.0.0.1:{self._port}", f"test_{uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


class S3(Program):
    """moto, with one bucket."""

    def __init__(self, folder):
        need("moto", "s3fs")
        port = free_port()
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        super().__init__(command, folder / "s3.log", self.variables)
        self.wait_for("Running on")
        self.bucket = f"http://127.0.0.1:{port}/q3dist"
        httpx.put(self.bucket, trust_env=False, timeout=120).raise_for_status()

    def listing(self):
        return httpx.get(self.bucket, trust_env=False, timeout=120).raise_for_status().text


class TlsCluster:
    """A scheduler and single-threaded workers that talk only to holders of a certificate."""

    def __init__(self, folder, workers=2):
        need("trustme")
        import trustme

        authority, self._folder = trustme.CA(), folder
        self.ca_file, self.cert = folder / "ca.pem", folder / "cert.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.cert)
        port = free_port()
        self.address = f"tls://127.0.0.1:{port}"
        self.scheduler = self._dask("scheduler", "scheduler", "--port", port, "--protocol", "tls")
        options = ["--no-nanny", "--nthreads", 1, "--local-directory", folder]
        self.workers = [
            self._dask(f"worker-{number}", "worker", self.address, *options)
            for number in range(workers)
        ]

    def _dask(self, name, *arguments):
        loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        tls = ["--tls-ca-file", self.ca_file, "--tls-cert", self.cert]
        command = [sys.executable, "-m", "dask", *arguments, *loopback, *tls]
        return Program(command, self._folder / f"{name}.log")

    @property
    def settings(self):
        return {"scheduler": self.address, "tls_ca_file": self.ca_file, "tls_cert": self.cert}

    def wait_until_ready(self):
        for worker in self.workers:
            worker.wait_for("Registered to")

    def stop(self):
        for program in (*self.workers, self.scheduler):
            program.stop()
