"""Times the API's list calls, and the overview in Chromium, on 10,000 flows and 5 million records.

    /usr/bin/python3 bench/api.py FOLDER

It serves the store of large_store.py, which it makes in FOLDER if need be. Each call is made one
at a time over one connection, for a different flow or page each time. It fails if a list call's
p99 is above 50 ms or the overview takes more than a second.
"""
import http.client
import importlib
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from large_store import FLOWS, make_store
from rig import BINARY

CALLS = 300
LIST_LIMIT_MS = 50
OVERVIEW_LIMIT_MS = 1000

# A braced word becomes a flow that is picked at random.
LISTS = ["/flows", "/flows?after=large/{flow}", "/flows?search={flow}", "/flows?state=problem",
         "/runs", "/runs?status=failed", "/runs?flow={flow}", "/runs?flow={flow}&status=failed",
         "/runs?flow=large/*", "/runs?flow=small/*", "/projects"]
OTHERS = ["/api/v1/status", "/api/v1/flows/large/{flow}", "/api/v1/timeline?limit=25", "/metrics"]

# Gives the time since the navigation began, once problems and flows have both been drawn.
AWAIT_OVERVIEW = """
    const done = arguments[0];
    const look = () => document.querySelector(".problem-group, .notice.good") &&
        document.querySelector(".strip") ? requestAnimationFrame(() => done(performance.now()))
                                         : setTimeout(look, 5);
    look();"""


def time_calls(port: int, key: str, template: str, calls: int) -> float:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    pick = random.Random(1)
    times = []
    for _ in range(calls):
        path = template.format(flow=f"f{pick.randrange(FLOWS)}")
        start = time.perf_counter()
        connection.request("GET", path, headers={"Authorization": f"Bearer {key}"})
        response = connection.getresponse()
        body = response.read()
        times.append((time.perf_counter() - start) * 1000)
        assert response.status == 200, body
    p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
    print(json.dumps({"call": template, "calls": calls, "p99_ms": round(p99, 1),
                      "p50_ms": round(statistics.median(times), 1)}), flush=True)
    return p99


def time_overview(link: str) -> float:
    sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
    driver = importlib.import_module("browser").Browser().driver
    times: list[float] = []
    try:
        for url in [link] + [link.partition("#")[0]] * 9:
            driver.get("about:blank")
            driver.get(url)
            times.append(driver.execute_async_script(AWAIT_OVERVIEW))
    finally:
        driver.quit()
    print(json.dumps({"page": "overview", "loads": len(times), "worst_ms": round(max(times)),
                      "p50_ms": round(statistics.median(times))}))
    return max(times)


def measure(port: int, command: Callable[..., str]) -> bool:
    command("user", "add", "bench", "--role", "viewer")
    key = command("key", "create", "bench")
    slowest = max(time_calls(port, key, "/api/v1" + path, CALLS) for path in LISTS)
    for path in OTHERS:
        time_calls(port, key, path, CALLS // 10)
    return time_overview(command("ui")) <= OVERVIEW_LIMIT_MS and slowest <= LIST_LIMIT_MS


def main(folder: Path) -> int:
    store = ["--store", str(make_store(folder))]

    def command(*arguments: str) -> str:
        return subprocess.check_output([BINARY, *arguments, *store], text=True,
                                       stderr=subprocess.DEVNULL).strip()

    # A project with no records is the hardest to list the runs of.
    (folder / "small.yaml").write_text(
        "flows:\n" + "".join(f"  - {{name: s{n}, process: [type: log]}}\n" for n in range(10)))
    command("deploy", str(folder / "small.yaml"))
    with subprocess.Popen([BINARY, "serve", "--listen", "127.0.0.1:0", *store], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        try:
            found = (re.search(r"listening on .*:(\d+);", line) for line in server.stderr or [])
            return 0 if measure(int(next(filter(None, found))[1]), command) else 1
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
