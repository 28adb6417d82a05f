"""The serving engine's figures, with default settings and full durability.

    python3 bench/engine.py [NAME...]
"""
import concurrent.futures
import contextlib
import http.client
import itertools
import math
import sqlite3
import statistics
import time
from pathlib import Path

from rig import (BINARY, BUILD, Sink, cpu_seconds, cronwright, free_port, peak_mb, postgres,
                 ready_server, records, report, resident_mb, run_benchmarks, running, sleep_until)

ENGINES = ("cronwright", "robfig")
ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Sydney"]


def warm_up(store: str | Path) -> None:
    """As a server's first minutes do, grows SQLite's write-ahead log to the size at which it is
    reused. Until then each sync also makes the file longer, and takes half as long again."""
    time.sleep(0.3)
    for number in range(45):
        cronwright("state", "set", "filler", f'"{str(number % 10) * 120_000}"', "--store", store)


def first_tick(flows: int) -> int:
    """Late enough for a server to have started."""
    return math.ceil(time.time() + 2 + flows / 15_000)


def ask(store: Path, query: str) -> int:
    """For stores of millions of records, which take too long to list."""
    with contextlib.closing(sqlite3.connect(store)) as database:
        return int(database.execute(query).fetchone()[0] or 0)


def count_records(store: Path) -> int:
    return ask(store, "SELECT max(id) FROM runs")


def await_ends(store: Path, count: int) -> None:
    """A server that has fallen behind has the rest of its ticks yet to claim, and to run."""
    deadline = time.time() + 120
    open_runs = "SELECT count(*) FROM runs WHERE status <> 2 AND status < 2"
    while (count_records(store) < count or ask(store, open_runs)) and time.time() < deadline:
        time.sleep(1)


def check_each_ran_once(figures: dict[str, float]) -> None:
    assert not any(figures[fault] for fault in ("early", "missing", "doubled", "unrecorded"))


def count_successes(store: str | Path) -> int:
    if isinstance(store, Path):
        return ask(store, "SELECT count(*) FROM runs WHERE status = 2")
    return len(records(store, "--status", "succeeded"))


def race(name: str, folder: Path, engine: str, flows: int, period: int, ticks: int,
         database: str = "") -> dict[str, float]:
    """Schedules fall due together, and each run POSTs to the sink."""
    sink, store = Sink(), database or folder / f"{flows}.db"
    first = first_tick(flows)
    last = first + (ticks - 1) * period
    schedule = f"{first % period}-59/{period} * * * * *"
    (folder / "race.yaml").write_text(sink.project(flows, schedule, first, last))
    commands: dict[str, list[str | Path | int]] = {
        "cronwright": [BINARY, "serve", folder / "race.yaml", "--store", store, "--listen", "off"],
        "robfig": [BUILD / "robfig", sink.url, flows, schedule, first, last],
        "floor": [BUILD / "tick_loop", sink.url.rpartition(":")[2], folder / "page", flows, period,
                  first, last]}
    with running(*commands[engine]) as process:
        # A larger deploy has done that by itself.
        if engine == "cronwright" and flows == 1:
            warm_up(store)
        sleep_until(last + 3)
        if engine == "cronwright" and isinstance(store, Path):
            await_ends(store, flows * ticks)
        peak = peak_mb(process)
    figures: dict[str, float] = {"peak_mb": peak, **sink.close(flows * ticks)}
    if engine == "cronwright":
        figures["unrecorded"] = flows * ticks - count_successes(store)
    report(name, engine=engine, flows=flows, **figures)
    if engine == "cronwright":
        check_each_ran_once(figures)
    return figures


def burst(folder: Path) -> None:
    ours, peers, floor = (race("burst", folder, engine, 10_000, 3, 5)
                          for engine in (*ENGINES, "floor"))
    report("burst against robfig", p99_ratio=round(ours["p99_ms"] / peers["p99_ms"], 2),
           floor_p99_ratio=round(floor["p99_ms"] / peers["p99_ms"], 2),
           memory_ratio=round(ours["peak_mb"] / peers["peak_mb"], 2))
    with postgres() as url:
        for engine in ENGINES:
            race("burst on PostgreSQL", folder, engine, 10_000, 3, 5, url)


def single(folder: Path) -> None:
    ours, peers, floor = (race("single", folder, engine, 1, 1, 31)
                          for engine in (*ENGINES, "floor"))
    report("single against robfig", p50_ratio=round(ours["p50_ms"] / peers["p50_ms"], 2),
           floor_p50_ratio=round(floor["p50_ms"] / peers["p50_ms"], 2))


def highest_rate(folder: Path, engine: str, rate: int, step: int) -> int:
    """The most runs a second with p99 under a second, going up or down from `rate`."""
    def keeps_up(flows: int) -> bool:
        figures = race("sustained", folder, engine, flows, 1, 10)
        return figures["p99_ms"] < 1000 and figures["missing"] == 0

    if not keeps_up(rate):
        return next((lower for lower in range(rate - step, 0, -step) if keeps_up(lower)), 0)
    while keeps_up(rate + step):
        rate += step
    return rate


def overload(folder: Path, best_rate: int) -> None:
    """Offers twice the rate for 30 s, and then waits until the backlog is worked off."""
    sink, store, flows, ticks = Sink(), folder / "overload.db", 2 * best_rate, 30
    first = first_tick(flows)
    (folder / "race.yaml").write_text(sink.project(flows, "* * * * * *", first, first + ticks - 1))
    with ready_server(folder / "race.yaml", "--store", store) as (process, _):
        resident = {}
        for second in (0, 10, ticks):
            sleep_until(first + second)
            resident[f"mb_at_{second}_s"] = resident_mb(process)
        unclaimed = flows * ticks - count_records(store)
        await_ends(store, flows * ticks)
    figures = sink.close(flows * ticks) | {"unrecorded": flows * ticks - count_successes(store)}
    rate = sum(sink.by_second[first + second] for second in range(ticks)) // ticks
    report("overload", offered=flows, rate=rate, share_of_best=round(rate / best_rate, 2),
           **resident, ticks_left_in_store=unclaimed, **figures)
    check_each_ran_once(figures)


def sustained(folder: Path) -> None:
    peers = highest_rate(folder, "robfig", 25_000, 5000)
    ours = highest_rate(folder, "cronwright", max(2 * peers, 10_000), 10_000)
    report("highest rate", cronwright=ours, robfig=peers)
    overload(folder, ours)


def mixed_flows(count: int, note: str = "") -> str:
    """Schedules in several zones, none of which is due this month."""
    month = (time.gmtime().tm_mon + 5) % 12 + 1
    return f"# {note}\nflows:\n" + "".join(f"""
  - name: f{number}
    schedule: "{number % 60} {number % 23} {number % 28 + 1} {month} *"
    timezone: {ZONES[number % len(ZONES)]}
    process: [{{type: log, message: '"job {number} for " + string(event.fireAt)'}}]"""
                                           for number in range(count))


def scale(folder: Path) -> None:
    """From the start of `serve` on a new store until the last flow's ticks are being watched."""
    for flows in (10_000, 100_000):
        path = folder / f"p{flows}.yaml"
        path.write_text(mixed_flows(flows))
        times = []
        for start in range(3):
            with ready_server(path, "--store", folder / f"{flows}-{start}.db") as (process, took):
                times.append(took)
        with ready_server(path, "--store", folder / f"{flows}.db") as (process, _):
            time.sleep(5)
            before = cpu_seconds(process)
            time.sleep(10)
            report("scale", flows=flows, ready_s=round(statistics.median(times), 2),
                   peak_mb=peak_mb(process),
                   idle_cpu_percent=round((cpu_seconds(process) - before) / 10 * 100, 3))


def punctual(folder: Path) -> None:
    """A per-second flow beside a backfill, reloads of 10,000 flows, pruning and API calls."""
    sink, store, ticks = Sink(), folder / "state.db", 100
    first = math.ceil(time.time() + 3)
    (folder / "punctual.yaml").write_text(sink.project(1, "* * * * * *", first, first + ticks - 1))
    (folder / "large.yaml").write_text(mixed_flows(10_000))
    (folder / "busy.yaml").write_text(
        "flows: [{name: past, schedule: '* * * * *', retain: {runs: 1000}, process: [type: log]}]")
    cronwright("user", "add", "reader", "--role", "viewer", "--store", store)
    headers = {"Authorization": "Bearer " + cronwright("key", "create", "reader", "--store",
                                                       store).strip()}
    port = free_port()

    def call_api(_: int) -> None:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for route in ("flows", "runs") * 10:
                connection.request("GET", f"/api/v1/{route}", headers=headers)
                assert connection.getresponse().read().startswith(b"{")

    def reload(round: int) -> None:
        (folder / "large.new").write_text(mixed_flows(10_000, str(round)))
        (folder / "large.new").replace(folder / "large.yaml")
        time.sleep(2.3)

    def backfill(_: int) -> None:
        cronwright("backfill", "past", "--from", "30d", "--force", "--store", store)

    with running(BINARY, "serve", *folder.glob("*.yaml"), "--store", store, "--listen",
                 f"127.0.0.1:{port}"), concurrent.futures.ThreadPoolExecutor() as pool:
        sleep_until(first - 1)
        rounds = pool.map(
            lambda load: len([load(round) for round in itertools.takewhile(
                lambda _: time.time() < first + ticks, itertools.count())]),
            [call_api, reload, backfill])
        report("punctual", **dict(zip(["api_rounds", "reloads", "backfills"], rounds)),
               **sink.close(ticks))


if __name__ == "__main__":
    run_benchmarks(burst, single, sustained, scale, punctual)
