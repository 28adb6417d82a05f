"""Idempotency keys, and API keys that may do less than their users."""
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from api_client import listen
from program import wait_until

FLOWS = "flows: [{name: invoice, run: echo sent}, {name: payroll, run: echo paid}]"
DAY = 86400


def scoped(cronwright, *options, role="admin"):
    cronwright("user", "add", "shop", "--role", role)
    return cronwright("key", "create", "shop", *options).stdout.strip()


@pytest.mark.both_ways
def test_a_key_starts_one_run_of_each_flow(on_each_store):
    on_each_store("deploy", on_each_store.write(FLOWS))

    def trigger(flow, key, *more):
        return on_each_store.json("trigger", flow, "--key", key, *more)["id"]
    with ThreadPoolExecutor(4) as pool:
        [first] = set(pool.map(lambda _: trigger("invoice", "order 17"), range(4)))
    assert trigger("invoice", "order 17", "--data", "1") == first
    assert len({first, trigger("invoice", "order 18"), trigger("payroll", "order 17")}) == 3
    on_each_store("trigger", "invoice", "--key", "", status=2)
    assert len(on_each_store.runs()) == 3


def test_the_header_is_the_same_key_and_a_refusal_does_not_spend_it(cronwright):
    api = listen(cronwright, cronwright.write(
        "flows: [{name: invoice, inputs: {n: int}, run: 'true'}]"))

    def post(**body):
        return api.raw("POST", "/api/v1/flows/jobs/invoice/trigger", body, idempotency_key="k")
    assert post(vars={"n": "x"}).status == post(key="other").status == 400
    first = json.loads(post().text)["id"]
    assert json.loads(post().text).items() >= {"id": first, "repeated": True}.items()
    assert "Nothing new starts" in cronwright("trigger", "invoice", "--key", "k").stderr
    assert "repeated" not in cronwright.json("trigger", "invoice", "--key", "fresh")
    assert cronwright.json("trigger", "invoice", "--key", "k", "--wait")["id"] == first


def test_a_key_lasts_seven_days_and_is_then_pruned(cronwright):
    clock = cronwright.fake_clock()
    cronwright("deploy", cronwright.write(FLOWS))
    first = cronwright("trigger", "invoice", "--key", "k").stdout
    cronwright("trigger", "invoice", "--key", "once")
    clock.step(7 * DAY - 3600)
    assert cronwright("trigger", "invoice", "--key", "k").stdout == first
    clock.step(7200)
    second = cronwright("trigger", "invoice", "--key", "k").stdout
    assert first != second == cronwright("trigger", "invoice", "--key", "k").stdout
    cronwright.serve()
    store = sqlite3.connect(cronwright.store)

    def is_pruned():
        clock.step(5)
        return store.execute("SELECT COUNT(*) FROM run_keys").fetchone() == (1,)
    wait_until(is_pruned)
    store.close()


def test_a_key_has_no_more_than_its_rights_and_its_user(cronwright):
    root = listen(cronwright, cronwright.write(FLOWS))
    route = "/flows/jobs/invoice/trigger"
    planner = root.with_key(scoped(cronwright, "--flow", "jobs/*", "--may", "schedule"))
    assert "may only schedule jobs/*" in planner.post(route, 403)
    anywhere = root.with_key(scoped(cronwright, "--may", "trigger"))
    anywhere.post(route)
    anywhere.get("/users", status=403)
    assert len(planner.get("/runs")["items"]) == 1
    cronwright("user", "add", "shop", "--role", "viewer")
    assert "lacks the role operator" in anywhere.post(route, 403)
    refused = cronwright("key", "create", "shop", "--flow", "jobs/invoice", status=2)
    assert "shop is no operator of jobs" in refused.stderr


@pytest.mark.both_ways
def test_a_key_has_one_flow(cronwright):
    errors = cronwright("key", "create", "shop", "--flow", "a/b", "--flow", "a/c", status=2).stderr
    assert "--flow may be given only once" in errors


def test_limits_are_checked_and_listed(cronwright):
    cronwright("deploy", cronwright.write(FLOWS))
    scoped(cronwright, "--flow", "invoice", "--may", "trigger,schedule", "--expires", "90d")
    for wrong in (["--flow", "jobs/invoce"], ["--flow", ""], ["--may", "deploy"], ["--may", ""],
                  ["--expires", "2020-01-01"], ["--expires", ""]):
        cronwright("key", "create", "shop", *wrong, status=2)
    key = cronwright.json("key", "list", "shop")
    assert (key["flow"], key["may"]) == ("jobs/invoice", ["trigger", "schedule"])
    assert key["expiresAt"] > key["createdAt"]
    assert "to trigger and schedule jobs/invoice, until" in cronwright("audit").stdout


def test_an_expired_key_ends_with_its_sessions_and_gives_no_user(cronwright):
    clock = cronwright.fake_clock()
    key = scoped(cronwright, "--expires", "30m")
    cronwright.set_secret("as", key)
    root = listen(cronwright, cronwright.write(
        "flows: [{name: job, schedule: 0 0 29 2 *, runAs: {withSecret: as}, run: 'true'}]"))
    session = root.with_key(root.with_key(key).post("/session")["token"])
    cronwright("trigger", "job", "--wait")
    clock.step(1801)
    for client in (root.with_key(key), session):
        assert "expired" in client.get("/runs", status=401)
    assert "expired" in cronwright.json("trigger", "job", "--wait", status=1)["reason"]
    cronwright.set_secret("as", scoped(cronwright, "--flow", "job"))
    assert "may only trigger" in cronwright.json("trigger", "job", "--wait", status=1)["reason"]
