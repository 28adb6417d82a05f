"""How fast the API takes timers and schedules, and how fast it finds them again among many.

    /usr/bin/python3 bench/schedule_puts.py [SCHEDULES]

Single PUTs go over 64 connections and POSTs of 1,000 over four, each answered after its sync. The
SQLite store is then filled to SCHEDULES, a million unless given, and PostgreSQL to a fifth of that.
The floor is `put_loop`, which takes the same PUTs and does nothing but keep a row for each.
"""
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rig import BINARY, BUILD, cpu_seconds, cronwright, instant, postgres, report, running

SCHEDULES = "/api/v1/flows/app/work/schedules"
SINGLES = 40_000
TOMORROW = time.time() + 86_400
Item = Callable[[int], dict[str, Any]]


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
        return self.send("PUT", calls, 64, count)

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


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def measure_floor(item: Item, folder: Path) -> None:
    file = folder / f"{item.__name__}.db"
    file.touch()
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(
            [BUILD / "put_loop", str(listener.fileno()), file, item.__name__],
            pass_fds=[listener.fileno()]) as loop:
        try:
            figures = Api(listener.getsockname()[1], "none", loop).put(item, SINGLES)
        finally:
            loop.terminate()
    report(f"PUT of a {item.__name__}", store="floor", **figures)


def measure(kind: str, store: str, folder: Path, total: int) -> None:
    path = folder / "app.yaml"
    path.write_text("flows: [{name: work, run: 'true'}]")
    cronwright("deploy", path, "--store", store)
    cronwright("user", "add", "app", "--role", "operator", "--project", "app", "--store", store)
    key = cronwright("key", "create", "app", "--store", store).strip()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(BINARY, "serve", "--store", store, "--listen", f"127.0.0.1:{port}") as server:
        while not is_listening(port):
            assert server.poll() is None
            time.sleep(0.05)
        api = Api(port, key, server)
        api.milliseconds("/api/v1/status")
        singles = min(total // 5, SINGLES)
        for item in (timer, schedule):
            report(f"PUT of a {item.__name__}", store=kind, **api.put(item, singles))
        for item in (timer, schedule):
            count = max(1000, (total // 2 - singles) // 1000 * 1000)
            report(f"POST of {item.__name__}s", store=kind, **api.post(item, count))
        one = "source=schedule-7"
        reads = [SCHEDULES, f"{SCHEDULES}?limit=1000&after=schedule-3", f"{SCHEDULES}?failing=true",
                 f"{SCHEDULES}/schedule-7", "/api/v1/schedules", "/api/v1/status?flows=true",
                 "/api/v1/flows", f"/api/v1/runs?flow=work&{one}", f"/api/v1/why?flow=work&{one}"]
        report("reads among added schedules", store=kind, schedules=total,
               ms={read.removeprefix("/api/v1"): api.milliseconds(read) for read in reads})


def main() -> None:
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        for item in (timer, schedule):
            measure_floor(item, Path(folder))
        measure("sqlite", f"{folder}/state.db", Path(folder), total)
        with postgres() as url:
            measure("postgres", url, Path(folder), total // 5)


if __name__ == "__main__":
    main()
