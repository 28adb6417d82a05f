"""What a million added schedules cost a server, at rest and when they fall due.

    python3 bench/added.py [NAME...]

PostgreSQL gets a tenth as many. COUNT in the environment stands in for the million.
"""
import concurrent.futures
import contextlib
import json
import math
import os
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from engine import race
from rig import (Sink, api_server, cpu_seconds, cronwright, instant, medians_of, milliseconds,
                 peak_mb, postgres, ready_server, report, sleep_until)

MILLION = int(os.environ.get("COUNT", 1_000_000))
BURST, PERIOD, TICKS, ROUNDS = 10_000, 2, 5, 5
PER_REQUEST = 1000
IDLE_SECONDS = 10
ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Sydney"]


@contextlib.contextmanager
def new_store(kind: str) -> Iterator[tuple[Path, str]]:
    """A scratch folder, and the store's address."""
    with tempfile.TemporaryDirectory() as scratch:
        sqlite = contextlib.nullcontext(f"{scratch}/state.db")
        with sqlite if kind == "SQLite" else postgres() as store:
            yield Path(scratch), store


def deploy(folder: Path, store: str, sink: Sink, workers: int) -> None:
    """The flow f POSTs to the sink as those of bench/engine.py do."""
    (folder / "app.yaml").write_text(f"""
{sink.connectors()}
flows:
  - name: f
    workers: {workers}
    {sink.steps("event.source")}
""")
    cronwright("deploy", folder / "app.yaml", "--store", store)
    cronwright("user", "add", "app", "--role", "operator", "--store", store)


def add(store: str, numbers: range, settings: Callable[[int], dict[str, Any]]) -> float:
    """Through a server of its own, so that the one to be measured is fresh. Returns the seconds."""
    key = cronwright("key", "create", "app", "--store", store).strip()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(first: int) -> None:
        items = [{"id": f"{number:07}", **settings(number)}
                 for number in numbers[first:first + PER_REQUEST]]
        with opener.open(urllib.request.Request(
                f"http://127.0.0.1:{port}/api/v1/flows/app/f/schedules",
                json.dumps({"items": items}).encode(),
                {"Content-Type": "application/json", "Authorization": f"Bearer {key}"})) as reply:
            reply.read()

    with api_server("--store", store) as (_, port), \
            concurrent.futures.ThreadPoolExecutor(3) as pool:
        start = time.perf_counter()
        list(pool.map(post, range(0, len(numbers), PER_REQUEST)))
        return time.perf_counter() - start


def await_last_run(store: str) -> None:
    before = None
    while before != (newest := cronwright("runs", "--limit", "1", "--json", "--store", store)):
        before = newest
        time.sleep(1.5)


def million(folder: Path, store: str, kind: str) -> None:
    """They rest until all fall due at once. A few that never do show what a small store costs."""
    sink = Sink()
    count = MILLION if kind == "SQLite" else MILLION // 10
    few = count // 50
    deploy(folder, store, sink, workers=1000)
    month = (time.gmtime().tm_mon + 5) % 12 + 1
    took = add(store, range(count, count + few), lambda number: {
        "schedule": f"{number % 60} 9 1 {month} *", "timezone": ZONES[number % len(ZONES)],
        "body": {"customer": number}})
    with ready_server("--store", store) as (server, ready):
        time.sleep(2)
        report("added schedules at rest", store=kind, schedules=few, ready_s=round(ready, 3),
               peak_mb=peak_mb(server))

    due = math.ceil(time.time() + 1.25 * took * count / few + IDLE_SECONDS + 4)
    monthly = time.strftime("%S %M %H %d * *", time.gmtime(due))
    add(store, range(count), lambda number: {"schedule": monthly, "timezone": "UTC",
                                             "body": {"customer": number}})
    with ready_server("--store", store) as (server, ready):
        time.sleep(1)
        before, seconds = cpu_seconds(server), due - 1 - time.time()
        assert seconds > 0, "adding them took too long"
        time.sleep(seconds)
        report("added schedules at rest", store=kind, schedules=count, ready_s=round(ready, 3),
               peak_mb=peak_mb(server), idle_for_s=round(seconds),
               idle_cpu_percent=round((cpu_seconds(server) - before) / seconds * 100, 3))
        if kind == "SQLite":
            report("added schedules on disk", mb=Path(store).stat().st_size // 2**20)
        sleep_until(due + 1)
        await_last_run(store)
        figures = sink.close(count)
        report("a backlog of added schedules", store=kind, schedules=count, workers=1000,
               per_second=round(0.99 * count / figures["p99_ms"] * 1000), peak_mb=peak_mb(server),
               **figures)
    one = f"{count // 2:07}"
    reads = {"list": ("schedule", "list", "app/f"), "show": ("schedule", "show", "app/f", one),
             "runs": ("runs", "app/f", "--source", one), "why": ("why", "app/f", "--source", one)}
    report("commands among added schedules that have run", store=kind, schedules=count,
           ms={name: milliseconds(*read, "--store", store) for name, read in reads.items()})


def fire_together(folder: Path, store: str) -> dict[str, float]:
    sink = Sink()
    deploy(folder, store, sink, workers=BURST)
    first = math.ceil(time.time() + 3)
    last = first + (TICKS - 1) * PERIOD
    add(store, range(BURST), lambda _: {"schedule": f"{first % PERIOD}-59/{PERIOD} * * * * *",
                                        "startAt": instant(first), "endAt": instant(last)})
    with ready_server("--store", store) as (server, _):
        assert time.time() < first, "adding them took too long"
        sleep_until(last + 3)
        figures: dict[str, float] = {"peak_mb": peak_mb(server), **sink.close(BURST * TICKS)}
    assert not any(figures[fault] for fault in ("early", "missing", "doubled")), figures
    return figures


def compare_bursts(kind: str) -> None:
    """In turns with as many flows, each on a new store. The figures are the rounds' medians."""
    rounds: dict[str, list[dict[str, float]]] = {"added schedules": [], "flows": []}
    for _ in range(ROUNDS):
        with new_store(kind) as (folder, store):
            rounds["added schedules"].append(fire_together(folder, store))
        with new_store(kind) as (folder, store):
            url = store if kind == "PostgreSQL" else ""
            rounds["flows"].append(race("flows", folder, "cronwright", BURST, PERIOD, TICKS, url))
    for what, figures in rounds.items():
        report(f"{BURST} {what} due at once", store=kind, **medians_of(figures))


if __name__ == "__main__":
    names = sys.argv[1:] or ["burst", "million"]
    for each_kind in ("SQLite", "PostgreSQL"):
        if "burst" in names:
            compare_bursts(each_kind)
        if "million" in names:
            with new_store(each_kind) as place:
                million(*place, each_kind)
