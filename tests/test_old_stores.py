"""A store of each released format opens whole, and is served on from where it stopped."""
import collections
import json
import re
import subprocess
from pathlib import Path

import pytest

from api_client import listen
from ledger import ticks_of
from program import instant, seconds, wait_until
from store_fixture import DATA, KEY, SECRET, answer


@pytest.fixture(params=sorted(path.stem for path in DATA.glob("store-*.db")))
def known(request, on_each_store):
    """Fills the store from a fixture, and gives what commands said when that was made."""
    fixture = DATA / request.param
    on_each_store.env["CRONWRIGHT_KEY"] = KEY
    if on_each_store.store.startswith("postgres://"):
        subprocess.run([request.getfixturevalue("postgres").bin / "psql", "-Xq", "-v",
                        "ON_ERROR_STOP=1", "-f", fixture.with_suffix(".sql"), on_each_store.store],
                       check=True, stdout=subprocess.DEVNULL)
    else:
        Path(on_each_store.store).parent.mkdir()
        Path(on_each_store.store).write_bytes(fixture.with_suffix(".db").read_bytes())
    return json.loads(fixture.with_suffix(".json").read_text())


def narrowed(new, old):
    """Without the fields that later versions have added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: narrowed(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old))
    return new


def test_everything_reads_back(on_each_store, known):
    del known["key"]
    for command, expected in known.items():
        assert expected and narrowed(answer(on_each_store, command), expected) == expected, command
    records = on_each_store.runs()
    assert {record["kind"] for record in records} >= {
        "tick", "catch-up", "backfill", "manual", "retry", "alert"}
    assert {record["status"] for record in records} >= {
        "queued", "running", "succeeded", "failed", "timed-out", "cancelled", "interrupted",
        "skipped", "missed"}
    assert any(record["count"] > 1 for record in records)


def test_serving_goes_on_and_repeats_nothing(on_each_store, known):
    cronwright, old = on_each_store, known["runs --limit 0"]
    api = listen(cronwright, "--grace", "1ms")
    wait_until(lambda: "slow queued" in api.server.output() and "tick 20" in api.server.output())
    api.with_key(known["key"]).get("/projects")
    assert SECRET.encode().hex() in cronwright("trigger", "reveal", "--wait").stdout
    wait_until(lambda: "for the winter" in cronwright.runs("rests")[-1]["reason"]
               and cronwright.runs("rests")[-1]["id"] not in {record["id"] for record in old})
    assert api.server.stop() == 0

    assert re.findall(r"slow (\w+)", api.server.output()) == ["queued"]
    fired = collections.Counter(re.findall(r"tick (\S+Z)", api.server.output()))
    started = {tick for record in old if record["flow"] == "tick" and record["startedAt"]
               for tick in ticks_of(record)}
    assert set(fired.values()) == {1} and not started & set(fired)

    now = {record["id"]: record for record in cronwright.runs()}
    for record in old:
        if record["status"] == "running":
            assert now[record["id"]]["status"] == "interrupted"
        elif record["status"] != "queued" and record["count"] == 1:
            assert narrowed(now[record["id"]], record) == record
    ticks = sorted((seconds(record["scheduledAt"]), record["count"]) for record in now.values()
                   if record["flow"] == "tick" and record["kind"] != "backfill")
    for (first, count), (following, _) in zip(ticks, ticks[1:]):
        assert instant(first + count) == instant(following)
