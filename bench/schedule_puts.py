"""How fast the API takes timers and schedules, and how fast it finds them again among many.

    /usr/bin/python3 bench/schedule_puts.py [SCHEDULES]

Single PUTs go over 64 connections and POSTs of 1,000 over four, each answered after its sync. The
SQLite store is then filled to SCHEDULES, a million unless given, and PostgreSQL to a fifth of that.
The floor is `put_loop`, which takes the same PUTs and does nothing but keep a row for each. The
peer is BullMQ, on a Redis that syncs before it answers. All take turns, each from empty, and the
figures are the medians of the rounds.
"""
import collections
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rig import (BUILD, api_server, await_listening, cpu_seconds, cronwright, free_port, instant,
                 medians_of, postgres, report, running)

SCHEDULES = "/api/v1/flows/app/work/schedules"
SINGLES = 40_000
CONNECTIONS = 64
ROUNDS = 7
TOMORROW = time.time() + 86_400
Item = Callable[[int], dict[str, Any]]
# What was measured, and its figures.
Results = Iterator[tuple[str, dict[str, float]]]


def timer(number: int) -> dict[str, Any]:
    return {"at": instant(TOMORROW + number // 1000), "body": {"order": number}}


def schedule(number: int) -> dict[str, Any]:
    return {"schedule": f"{number % 60} 9 1 * *", "body": {"customer": number}}


class Api:
    def __init__(self, port: int, key: str, server: subprocess.Popen[bytes]) -> None:
        self.port, self.key, self.server = port, key, server

    def send(self, method: str, calls: Iterable[tuple[str, Any]], connections: int,
             items: int) -> dict[str, float]:
        bodies = ((path, json.dumps(body)) for path, body in calls)
        requests = "".join(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}\0"
            for path, body in bodies)
        before = cpu_seconds(self.server)
        took = subprocess.run([BUILD / "put_load", str(self.port), str(connections)],
                              input=requests, stdout=subprocess.PIPE, text=True, check=True).stdout
        return {"per_second": round(items / float(took)),
                "cpu_us_each": round((cpu_seconds(self.server) - before) / items * 1e6, 1)}

    def put(self, item: Item, count: int) -> dict[str, float]:
        calls = ((f"{SCHEDULES}/{item.__name__}-{n}", item(n)) for n in range(count))
        return self.send("PUT", calls, CONNECTIONS, count)

    def post(self, item: Item, count: int) -> dict[str, float]:
        calls = ((SCHEDULES, {"items": [item(n) | {"id": f"bulk-{item.__name__}-{n}"}
                                        for n in range(first, first + 1000)]})
                 for first in range(0, count, 1000))
        return self.send("POST", calls, 4, count)

    def milliseconds(self, path: str) -> float:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}",
                                         headers={"Authorization": f"Bearer {self.key}"})

        def once() -> float:
            start = time.perf_counter()
            with opener.open(request) as response:
                response.read()
            return (time.perf_counter() - start) * 1000
        return round(statistics.median(once() for _ in range(5)), 1)


def bullmq_timers_per_second(folder: Path) -> float:
    port = free_port()
    with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder,
                 "--save", "", "--appendonly", "yes", "--appendfsync", "always") as redis:
        await_listening(redis, port)
        return SINGLES / float(subprocess.check_output(
            ["node", BUILD / "bullmq/bullmq.mjs", str(port), str(CONNECTIONS), str(SINGLES)]))


def measure_floor(folder: Path) -> Results:
    for item in (timer, schedule):
        file = folder / f"{item.__name__}.db"
        file.touch()
        with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(
                [BUILD / "put_loop", str(listener.fileno()), file, item.__name__],
                pass_fds=[listener.fileno()]) as loop:
            try:
                api = Api(listener.getsockname()[1], "none", loop)
                yield f"PUT of a {item.__name__}", api.put(item, SINGLES)
            finally:
                loop.terminate()


def measure(store: str, folder: Path, total: int) -> Results:
    path = folder / "app.yaml"
    path.write_text("flows: [{name: work, run: 'true'}]")
    cronwright("deploy", path, "--store", store)
    cronwright("user", "add", "app", "--role", "operator", "--project", "app", "--store", store)
    key = cronwright("key", "create", "app", "--store", store).strip()
    with api_server("--store", store) as (server, port):
        api = Api(port, key, server)
        api.milliseconds("/api/v1/status")
        singles = min(total // 5, SINGLES)
        for item in (timer, schedule):
            yield f"PUT of a {item.__name__}", api.put(item, singles)
        for item in (timer, schedule):
            count = max(1000, (total // 2 - singles) // 1000 * 1000)
            yield f"POST of {item.__name__}s", api.post(item, count)
        one = "source=schedule-7"
        reads = [SCHEDULES, f"{SCHEDULES}?limit=1000&after=schedule-3", f"{SCHEDULES}?failing=true",
                 f"{SCHEDULES}/schedule-7", "/api/v1/schedules", "/api/v1/status?flows=true",
                 "/api/v1/flows", f"/api/v1/runs?flow=work&{one}", f"/api/v1/why?flow=work&{one}"]
        yield (f"milliseconds of reads among {total} schedules",
               {read.removeprefix("/api/v1"): api.milliseconds(read) for read in reads})


def main() -> None:
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    rounds: dict[tuple[str, str], list[dict[str, float]]] = collections.defaultdict(list)
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as scratch, postgres() as url:
            folder = Path(scratch)
            peer = bullmq_timers_per_second(folder)
            rounds["bullmq", "a delayed job"].append({"per_second": round(peer)})
            for store, results in (("sqlite", measure(f"{folder}/state.db", folder, total)),
                                   ("postgres", measure(url, folder, total // 5)),
                                   ("floor", measure_floor(folder))):
                for name, figures in results:
                    if "per_second" in figures:
                        figures["times_bullmq"] = round(figures["per_second"] / peer, 2)
                    rounds[store, name].append(figures)
    for (store, name), each in rounds.items():
        rates = [one["per_second"] for one in each if "per_second" in one]
        report(name, store=store, **medians_of(each), **({"rounds": rates} if rates else {}))


if __name__ == "__main__":
    main()
