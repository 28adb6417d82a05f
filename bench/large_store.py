"""Makes an SQLite store of 10,000 flows and 5 million records, and times commands on it.

    python3 bench/large_store.py FOLDER

The store stays in FOLDER/state.db and is used again by later calls. Its records are written
straight into the tables: 500 hourly ticks of each flow, one in a hundred of them failed.
"""
import contextlib
import sqlite3
import sys
import time
from pathlib import Path

from rig import cronwright, milliseconds, report

FLOWS = 10_000
TICKS = 500
HOUR = 3600 * 10**6


def hourly_flows(count: int) -> str:
    return "flows:\n" + "".join(
        f"  - {{name: f{number}, schedule: '{number % 60} * * * *', process: [type: log]}}\n"
        for number in range(count))


def make_store(folder: Path) -> Path:
    store = folder / "state.db"
    if store.exists():
        return store
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "large.yaml").write_text(hourly_flows(FLOWS))
    cronwright("deploy", folder / "large.yaml", "--store", store)
    first = (int(time.time()) // 3600 - TICKS) * HOUR
    with contextlib.closing(sqlite3.connect(store)) as database:
        database.executescript(f"""
            PRAGMA cache_size = -500000;
            BEGIN;
            UPDATE periods SET since = {first - 1};
            UPDATE flows SET deployed_at = {first - 1};
            WITH RECURSIVE numbers (n) AS (
              SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {FLOWS * TICKS}),
            ticks AS (
              SELECT n + 1 AS id, n % {FLOWS} + 1 AS flow, n % 101 = 0 AS failed,
                     {first} + n / {FLOWS} * {HOUR} + n % {FLOWS} % 60 * 60000000 AS at
              FROM numbers)
            INSERT INTO runs SELECT id, flow, flow, 0, 2 + failed, 1, 1, 0, 1, at, NULL, NULL,
              at + 900, at + 5000 + id % 997 * 300, 0, 1,
              IIF(failed, 'block "rest": 503 Service Unavailable', ''), '', '' FROM ticks;
            INSERT INTO logs SELECT id, 0, '[' || finished_at || ',7,4000,0,"log"],' FROM runs;
            INSERT INTO health (flow_id, last_success_tick, last_success_at, last_success_run,
                                last_failure_run, failures)
              SELECT flow_id, scheduled_at, finished_at, id, IIF(status = 3, id, 0), status = 3
              FROM runs WHERE id > {FLOWS * (TICKS - 1)};
            INSERT INTO counters VALUES ('runs', {FLOWS * TICKS});
            COMMIT;""")
    return store


def main(folder: Path) -> None:
    store = make_store(folder)
    old_tick = time.strftime("%Y-%m-%dT%H:17:00Z", time.gmtime(time.time() - 15 * 86400))
    for command in (["status"], ["status", "--json"], ["runs"], ["runs", "f4817"],
                    ["runs", "f4817", "--limit", "0"], ["runs", "--status", "failed"],
                    ["runs", "--status", "missed"], ["runs", "f4817", "--status", "missed"],
                    ["runs", "--status", "cancelled", "--since", "24h"], ["logs", "f4817"],
                    ["why", "f4817", "--at", old_tick],
                    ["backfill", "f4817", "--from", "20d", "--dry-run"]):
        report(" ".join(command), ms=milliseconds(*command, "--store", store))
    (folder / "year.yaml").write_text(hourly_flows(1000))
    report("simulate a year of 1,000 hourly flows",
           ms=milliseconds("simulate", folder / "year.yaml", "--to", "365d", repeats=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
