"""The ledger's speed: submissions a second over HTTP, and append time as the ledger grows.

    python benchmarks/ledger.py [--postgres URL] [--entries 100000]

Every append is on disk before it is acknowledged. Entries are signed beforehand, since that is
their owners' work. `--postgres` names a server on which the benchmark may make and drop databases.
"""

import argparse
import os
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from zkbench.protocol.entries import Entry
from zkbench_ledger.operator import Operator

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "ledger"))
from kit import join, running, seal, verified

CLIENTS = 8
SUBMISSIONS = 2000
WARM_UP = 80
WINDOW = 500
MMLU_PRO_ITEMS = 12_032
GSM8K_ITEMS = 1319


@contextmanager
def new_ledger(postgres: str | None) -> Iterator[tuple[str, Operator]]:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.environ["ZKBENCH_OPERATOR_KEY"] = f"{folder}/operator.key"
        if postgres is None:
            with Operator.create(location := f"{folder}/ledger.db") as operator:
                yield location, operator
            return
        name = f"zkbench_{secrets.token_hex(8)}"
        location = make_url(postgres).set(database=name).render_as_string(hide_password=False)
        with psycopg.connect(postgres, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
            try:
                with Operator.create(location) as operator:
                    yield location, operator
            finally:
                admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def cpu_seconds(pid: int) -> float:
    """What a process and its live children have used, on Linux."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


def post_all(url: str, bodies: list[bytes]) -> None:
    def client(number: int) -> None:
        with closing(HTTPConnection(url.removeprefix("http://"), timeout=120)) as connection:
            for body in bodies[number::CLIENTS]:
                connection.request("POST", "/api/v1/entries", body)
                response = connection.getresponse()
                reply = response.read()
                assert response.status == 200, reply

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))


def throughput(postgres: str | None, workers: int) -> str:
    with new_ledger(postgres) as (location, operator):
        author = join(operator)
        sealed = seal(operator, author, MMLU_PRO_ITEMS)
        bodies = [author.submission(sealed, f"m{n}").encode() for n in range(WARM_UP + SUBMISSIONS)]
        with running(location, workers) as (server, url):
            post_all(url, bodies[:WARM_UP])
            wall, cpu = time.perf_counter(), cpu_seconds(server.pid)
            post_all(url, bodies[WARM_UP:])
            wall, cpu = time.perf_counter() - wall, cpu_seconds(server.pid) - cpu
        assert len(verified(operator).seasons[sealed.id].submissions) == len(bodies)
    return f"{workers} | {SUBMISSIONS / wall:.0f} | {1000 * cpu / SUBMISSIONS:.1f}"


def growth(postgres: str | None, entries: int) -> Iterator[str]:
    with new_ledger(postgres) as (location, operator):
        author = join(operator)
        sealed = seal(operator, author, GSM8K_ITEMS)
        marks = {size for size in (1000, 10_000) if size < entries} | {entries}
        walls, cpus = [], []
        for size in range(operator.state().size + 1, entries + 1):
            body = author.submission(sealed, f"m{size}").encode()
            wall, cpu = time.perf_counter(), time.process_time()
            operator.append(Entry.decode(body))
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
            if size in marks:
                wall, cpu = statistics.median(walls[-WINDOW:]), statistics.mean(cpus[-WINDOW:])
                started = time.process_time()
                with Operator(location) as reopened:
                    assert reopened.state().size == size
                yield f"{size:,} | {wall:.2f} | {cpu:.2f} | {time.process_time() - started:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--entries", type=int, default=100_000)
    arguments = parser.parse_args()
    name = "PostgreSQL" if arguments.postgres else "SQLite"

    print(f"{SUBMISSIONS} submissions of {MMLU_PRO_ITEMS} answers each, from {CLIENTS} clients\n")
    print("| Database | Workers | Accepted a second | Server CPU ms each |\n" + "| --- " * 4 + "|")
    for workers in (1, 2):
        print(f"| {name} | {throughput(arguments.postgres, workers)} |", flush=True)

    print(f"\nThe last {WINDOW} appends, of {GSM8K_ITEMS} answers each, before each size\n")
    print("| Database | Entries | Median ms | Mean CPU ms | Restart CPU s |\n" + "| --- " * 5 + "|")
    for row in growth(arguments.postgres, arguments.entries):
        print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
