"""Signed deliveries to a webhook, each with its own id, until all have run.

    python3 bench/webhooks.py [DELIVERIES]
"""
import hmac
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import (BINARY, cpu_seconds, free_port, peak_mb, percentile, postgres, records, report,
                 running)

CONNECTIONS = 8
SECRET = "benchmark"
PROJECT = {"flows": [{
    "name": "push", "process": [{"type": "set-payload", "value": "1"}],
    "source": {"type": "webhook", "settings": {"hmac": {"secret": "hook"}, "rate": 100_000}}}]}


def deliver(port: int, body: bytes, numbers: range) -> list[float]:
    """The milliseconds that each took to be answered."""
    signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
    headers = {"Content-Type": "application/json", "X-Hub-Signature-256": f"sha256={signature}"}
    connection = http.client.HTTPConnection("127.0.0.1", port)
    times = []
    for number in numbers:
        start = time.perf_counter()
        connection.request("POST", "/hooks/jobs/push", body,
                           headers | {"X-GitHub-Delivery": str(number)})
        reply = connection.getresponse()
        assert reply.read() and reply.status == 202, reply.status
        times.append((time.perf_counter() - start) * 1000)
    return times


def measure(path: Path, store: str, count: int, size: int) -> None:
    subprocess.run([BINARY, "secret", "set", "hook", "--project", "jobs", "--store", store],
                   input=SECRET.encode(), check=True, capture_output=True)
    port = free_port()
    body = json.dumps({"text": "x" * size}).encode()
    with running(BINARY, "serve", path, "--store", store,
                 "--listen", f"127.0.0.1:{port}") as server:
        deadline = time.time() + 60
        while True:
            try:
                deliver(port, body, range(-1, 0))
                break
            except (ConnectionError, AssertionError):
                assert time.time() < deadline, "the server never took a delivery"
                time.sleep(0.1)
        idle, start = cpu_seconds(server), time.perf_counter()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            shares = pool.map(lambda first: deliver(port, body, range(first, count, CONNECTIONS)),
                              range(CONNECTIONS))
            times = [one for share in shares for one in share]
        took = time.perf_counter() - start
        while len(records(store, "--status", "succeeded")) <= count:
            assert time.time() < deadline, "some never ran"
            time.sleep(0.2)
        report("webhooks", store="postgres" if store.startswith("postgres") else "sqlite",
               body_bytes=size, per_second=round(count / took), p50_ms=percentile(times, 0.5),
               p99_ms=percentile(times, 0.99), peak_mb=peak_mb(server),
               cpu_ms_each=round((cpu_seconds(server) - idle) * 1000 / count, 2))


deliveries = int(sys.argv[1]) if sys.argv[1:] else 2000
os.environ["CRONWRIGHT_KEY"] = "A" * 43 + "="
with tempfile.TemporaryDirectory() as scratch:
    file = Path(scratch) / "jobs.yaml"
    file.write_text(json.dumps(PROJECT))
    measure(file, f"{scratch}/small.db", deliveries, 1000)
    measure(file, f"{scratch}/large.db", deliveries // 50, 1_000_000)
    with postgres() as url:
        measure(file, url, deliveries, 1000)
