"""What the benchmarks of the serving engine share."""
import collections
import contextlib
import importlib
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
BINARY = Path(os.environ.get("CRONWRIGHT_BINARY", BUILD / "cronwright")).resolve()


def report(name: str, **figures: Any) -> None:
    print(json.dumps({"benchmark": name, **figures}), flush=True)


def run_benchmarks(*benchmarks: Callable[[Path], None]) -> None:
    """Those that the command line names, or all, each with a scratch folder."""
    for benchmark in benchmarks:
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))


def instant(second: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def sleep_until(second: float) -> None:
    time.sleep(max(0, second - time.time()))


def percentile(values: list[float], share: float) -> float:
    return round(sorted(values)[int(len(values) * share)], 2) if values else float("inf")


def medians_of(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {key: statistics.median(one[key] for one in rounds) for key in rounds[0]}


def cronwright(*arguments: str | Path) -> str:
    return subprocess.run([BINARY, *arguments], check=True, capture_output=True, text=True).stdout


def records(store: str | Path, *arguments: str) -> list[dict[str, Any]]:
    lines = cronwright("runs", *arguments, "--json", "--limit", "0", "--store", store).splitlines()
    return [json.loads(line) for line in lines]


def burst_milliseconds(store: str | Path) -> int:
    """The median time from an instant to the end of the last run that was due then."""
    took: dict[str, float] = {}
    for record in records(store):
        assert record["status"] == "succeeded", record
        late = (datetime.fromisoformat(record["finishedAt"])
                - datetime.fromisoformat(record["scheduledAt"])).total_seconds()
        took[record["scheduledAt"]] = max(late, took.get(record["scheduledAt"], 0))
    return round(statistics.median(took.values()) * 1000)


@contextlib.contextmanager
def running(*command: str | Path | int) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def await_listening(process: subprocess.Popen[bytes], port: int) -> None:
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError(f"{process.args!r} has ended")


@contextlib.contextmanager
def api_server(*arguments: str | Path) -> Iterator[tuple[subprocess.Popen[bytes], int]]:
    """`serve` once it listens, and its port."""
    port = free_port()
    with running(BINARY, "serve", *arguments, "--listen", f"127.0.0.1:{port}") as process:
        await_listening(process, port)
        yield process, port


@contextlib.contextmanager
def ready_server(*arguments: str | Path) -> Iterator[tuple[subprocess.Popen[bytes], float]]:
    """`serve` once it watches every flow's ticks, and the seconds that it took to get there."""
    with tempfile.TemporaryDirectory() as folder, \
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{folder}/notify")
        manager.settimeout(60)
        start = time.perf_counter()
        with running("env", f"NOTIFY_SOCKET={folder}/notify", BINARY, "serve", *arguments,
                     "--listen", "off") as process:
            manager.recv(100)
            yield process, time.perf_counter() - start


@contextlib.contextmanager
def postgres() -> Iterator[str]:
    """The URL of an empty database, on a server that syncs its commits."""
    sys.path.insert(0, str(BUILD.parent / "tests"))
    servers = importlib.import_module("servers")
    with servers.Postgres("fsync=on", "shared_buffers=128MB") as server:
        yield server.new_database()


def milliseconds(*arguments: str | Path, repeats: int = 5) -> float:
    """The median time that a command takes."""
    def once() -> float:
        start = time.perf_counter()
        cronwright(*arguments)
        return (time.perf_counter() - start) * 1000
    return round(statistics.median(once() for _ in range(repeats)), 1)


def resident_mb(process: subprocess.Popen[bytes], field: str = "VmRSS") -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) // 1024


def peak_mb(process: subprocess.Popen[bytes]) -> int:
    return resident_mb(process, "VmHWM")


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


class Sink:
    def __init__(self) -> None:
        self.process = subprocess.Popen([BUILD / "sink"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.url = f"http://127.0.0.1:{int(self.process.stdout.readline())}"
        # How many requests arrived in each second; known once it is closed.
        self.by_second: collections.Counter[int] = collections.Counter()

    def connectors(self) -> str:
        return ("connectors: [{name: sink, type: http-client, "
                f"settings: {{baseURL: '{self.url}'}}}}]")

    @staticmethod
    def steps(sender: str) -> str:
        """A flow's steps, which POST here the value of `sender` and the tick."""
        return f"""process:
      - type: rest
        settings:
          connector: sink
          method: POST
          path: /run
          body: "{{}}"
          query: {{flow: {sender}, tick: string(int(event.fireAt))}}"""

    def project(self, flows: int, schedule: str, first: int, last: int) -> str:
        """Flows that each POST their number and tick here."""
        return f"{self.connectors()}\nflows:\n" + "".join(f"""
  - name: f{number}
    schedule: "{schedule}"
    startAt: {instant(first)}
    endAt: {instant(last)}
    {self.steps(f"'{number}'")}
""" for number in range(flows))

    def close(self, expected: int) -> dict[str, float]:
        """Lateness in milliseconds, and what did not arrive exactly once."""
        lateness, runs = [], set()
        for match in re.finditer(r"(flow=\d+&tick=(\d+)) (\d+)", self.process.communicate()[0]):
            arrived = int(match[3])
            runs.add(match[1])
            lateness.append(arrived / 1e3 - int(match[2]) * 1e3)
            self.by_second[arrived // 1_000_000] += 1
        return {"p50_ms": percentile(lateness, 0.5), "p99_ms": percentile(lateness, 0.99),
                "early": sum(late < 0 for late in lateness), "missing": expected - len(runs),
                "doubled": len(lateness) - len(runs)}
