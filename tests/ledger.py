"""Probe flows that write down each run, and the checks of what they wrote against the store."""
import collections

from program import instant, seconds


def probes(count, schedule="* * * * * *", settings="", more=""):
    """A project whose flows append their name and tick to the file `ledger`."""
    head = "connectors: [{name: ledger, type: logger, settings: {output: ledger}}]\nflows:\n"
    return head + "".join(f"""
  - {{name: f{number}, schedule: "{schedule}", {settings}
     process: [{{type: log, logger: ledger, message: '"f{number} " + string(event.fireAt)'}}]}}
""" for number in range(count)) + more


def firings(cronwright):
    """How often each (flow, tick) really ran."""
    # A reader may see half of a write that is under way.
    path = cronwright.folder / "ledger"
    *whole, _ = (path.read_text() if path.exists() else "").split("\n")
    return collections.Counter(tuple(line.split()[-2:]) for line in whole)


def ticks_of(record, period=1):
    first = seconds(record["scheduledAt"])
    return [instant(first + period * number) for number in range(record["count"])]


def check_accounts(cronwright, period=1):
    """No tick ran twice or early, each has one record, and the records are true.

    For a project whose servers have all stopped. Returns the number of ticks by status.
    """
    fired = firings(cronwright)
    assert [tick for tick, times in fired.items() if times > 1] == []
    by_flow = collections.defaultdict(dict)
    for record in cronwright.runs():
        if not record["flow"][1:].isdigit():
            continue
        if record["startedAt"]:
            assert seconds(record["startedAt"]) >= seconds(record["scheduledAt"]), record
        for tick in ticks_of(record, period):
            assert tick not in by_flow[record["flow"]], record
            by_flow[record["flow"]][tick] = record["status"]

    every_tick = sorted({tick for ticks in by_flow.values() for tick in ticks})
    assert seconds(every_tick[-1]) - seconds(every_tick[0]) == period * (len(every_tick) - 1)
    for flow, ticks in by_flow.items():
        assert sorted(ticks) == every_tick, flow
        for tick, status in ticks.items():
            assert status != "running", (flow, tick)
            if status != "interrupted":
                assert ((flow, tick) in fired) == (status == "succeeded"), (flow, tick, status)
    assert all(tick in by_flow[flow] for flow, tick in fired)
    return collections.Counter(status for ticks in by_flow.values() for status in ticks.values())
