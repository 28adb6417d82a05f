"""The longest that ticks wait after `kill -9` of the leader of two replicas on PostgreSQL.

    python3 bench/failover.py
"""
import contextlib
import json
import random
import tempfile
import time
from datetime import datetime
from pathlib import Path

from rig import BINARY, cronwright, postgres, records, report, running

with (postgres() as store, tempfile.TemporaryDirectory() as scratch,
      contextlib.ExitStack() as replicas):
    path = Path(scratch) / "jobs.yaml"
    path.write_text("flows:\n" + "".join(
        f"  - {{name: f{number}, schedule: '* * * * * *', process: [type: log]}}\n"
        for number in range(200)))
    cronwright("deploy", path, "--store", store)
    command = (BINARY, "serve", "--store", store, "--listen", "off")
    leader = replicas.enter_context(running(*command))
    waits = []
    for _ in range(5):
        time.sleep(1)
        follower = replicas.enter_context(running(*command))
        time.sleep(2 + random.random())
        status = json.loads(cronwright("status", "--json", "--store", store))
        assert status["projects"][0]["leader"].endswith(f":{leader.pid}")
        leader.kill()
        killed_at, leader = time.time(), follower
        time.sleep(6)
        starts = [datetime.fromisoformat(record["startedAt"]).timestamp()
                  for record in records(store, "--since", "6s") if record["startedAt"]]
        waits.append(min(start for start in starts if start > killed_at + 0.2) - killed_at)
    report("failover", longest_s=round(max(waits), 2), shortest_s=round(min(waits), 2))
