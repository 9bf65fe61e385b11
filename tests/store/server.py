"""A PostgreSQL server of the tests' own, which listens only on a socket in a temporary folder.

`server.py PROGRAM...` runs a program beside one, and names its folder in SPKV_TEST_SERVER.
"""

import itertools
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MISSING = "PostgreSQL is not installed; .ci/postgres installs it and runs these tests"
SKIPPED = 77


def programs():
    """The folder of the server's programs, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    assert found[-1] or not os.environ.get("SPKV_NEED_POSTGRES"), MISSING
    return found[-1] and Path(found[-1]).resolve().parent


class Server:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="spkv-pg-"))
        self.schemas = (f"store{number}" for number in itertools.count())
        # The server refuses to run as root.
        self.account = {}
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.run("initdb", "--no-sync", "-A", "trust", "-U", "tester", "-E", "UTF8", "--no-locale")
        with open(self.folder / "data/postgresql.conf", "a") as settings:
            print(
                f"listen_addresses = ''\nunix_socket_directories = '{self.folder}'", file=settings
            )
        self.start()
        return self

    def __exit__(self, *_):
        self.run("pg_ctl", "stop", "-m", "immediate", check=False)
        shutil.rmtree(self.folder)

    def run(self, program, *words, check=True):
        done = subprocess.run(
            [programs() / program, *words],
            cwd=self.folder,
            env={"PGDATA": str(self.folder / "data")},
            capture_output=True,
            text=True,
            **self.account,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout.strip()

    def start(self):
        self.run("pg_ctl", "start", "-l", "log")

    def crash(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    def address(self, schema="public", options="", user="tester"):
        settings = f"-csearch_path%3D{schema}{options}"
        return f"postgresql://{user}@/postgres?host={self.folder}&port=5432&options={settings}"

    def sql(self, statement, address=None):
        return self.run("psql", "-XqAt", "-c", statement, address or self.address())

    def new_address(self, options=""):
        """Of a place that has no store yet."""
        schema = next(self.schemas)
        self.sql(f"CREATE SCHEMA {schema}")
        return self.address(schema, options)


def main():
    if not programs():
        print("SKIPPED", MISSING)
        return SKIPPED
    with Server() as server:
        more = {
            "SPKV_TEST_SERVER": str(server.folder),
            "PATH": f"{programs()}:{os.environ['PATH']}",
        }
        return subprocess.run(sys.argv[1:], env=os.environ | more).returncode


if __name__ == "__main__":
    sys.exit(main())
