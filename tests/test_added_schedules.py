"""Managing the schedules and timers that are added to a deployed flow."""
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from api_client import listen, new_key
from program import instant, seconds, wait_until
from servers import Postgres

FLOWS = """
    service: {name: billing, timezone: Asia/Tokyo}
    calendars: [{name: office, closedWeekdays: [Saturday, Sunday]}]
    flows:
      - name: remind
        inputs: {order: {type: int, default: 0}}
        process:
          - type: log
            settings: {message: 'event.source + " " + string(vars.order + 1)'}
      - {name: invoice, run: test -e mended}
"""
WITHOUT_INVOICE = FLOWS.replace("      - {name: invoice, run: test -e mended}\n", "")
REMIND = "/flows/billing/remind/schedules"
FAR = "2190-03-15T15:00:00Z"


def listed(cronwright, *arguments):
    lines = cronwright("schedule", "list", *arguments, "--json", "--limit", 0).stdout.splitlines()
    return [json.loads(line) for line in lines]


def ids(schedules):
    return [one["id"] for one in schedules]


@pytest.mark.both_ways
def test_commands_add_change_pause_and_remove(on_each_store):
    cronwright = on_each_store
    cronwright("deploy", cronwright.write(FLOWS))
    add = ("schedule", "add", "invoice", "acme", "--cron", "0 9 1 * *", "--data", '{"c": "acme"}')
    assert cronwright(*add).stdout.startswith("Added the schedule acme of billing/invoice. It")
    assert cronwright.json(*add)["outcome"] == "unchanged"
    changed = cronwright.json(*add, "--timezone", "Europe/Berlin", "--catch-up", "6h")
    assert (changed["outcome"], changed["catchUp"]) == ("changed", {"window": "6h"})
    timer = cronwright.json("schedule", "add", "remind", "o-17", "--at", "2190-03-16 00:00",
                            "--var", "order=17")
    assert (timer["at"], timer["timezone"]) == (FAR, "Asia/Tokyo")
    assert timer["updatedBy"].startswith(cronwright.actor)
    assert cronwright.json("schedule", "show", "remind", "o-17")["vars"] == {"order": 17}
    assert ids(listed(cronwright)) == ["acme", "o-17"]
    assert "1 added" in cronwright("status").stdout
    assert "only added" in cronwright("next", "--flow", "invoice", status=2).stderr

    cronwright("schedule", "pause", "invoice", "acme", "--reason", "dispute")
    assert listed(cronwright, "invoice")[0]["paused"].endswith(": dispute")
    assert "will be skipped" in cronwright("why", "invoice", "--source", "acme",
                                           "--at", "2190-01-01 09:00").stdout
    assert cronwright.json("schedule", "resume", "invoice", "acme")["paused"] is None
    cronwright("schedule", "remove", "invoice", "acme")
    assert ids(listed(cronwright, "billing/*")) == ["o-17"]
    assert "was removed at" in cronwright("schedule", "remove", "invoice", "acme", status=2).stderr
    assert "schedule remove" in cronwright("audit").stdout


def test_mistakes_are_named_and_store_nothing(cronwright):
    api = listen(cronwright, cronwright.write(FLOWS))
    daily = {"schedule": "@daily"}
    for body, words in [
            ({}, "exactly one of"), (daily | {"at": FAR}, "exactly one of"),
            ({"schedule": "61 * * * *"}, "61"), ({"times": []}, "1 to 200"),
            ({"times": [{"hour": 9, "minute": 0}, {"hour": 25, "minute": 0}]}, "times[1]"),
            (daily | {"timezone": "Europe/Berln"}, "Europe/Berlin"),
            (daily | {"calendar": {"name": "ofice"}}, 'did you mean "office"'),
            (daily | {"dst": {"gaps": "run"}}, "gaps"), (daily | {"catchUp": 3}, "catchUp"),
            (daily | {"startAt": FAR, "endAt": "2030-01-01"}, "before startAt"),
            (daily | {"runAs": {"withSecret": "K"}}, "runAs"),
            (daily | {"payload": "1"}, "payload"), ({"cron": "@daily"}, 'did you mean "schedule"'),
            (daily | {"vars": {"ordr": 1}}, 'did you mean "order"'),
            (daily | {"vars": {"order": "x"}}, "order"),
            (daily | {"body": "x" * 300_000}, "256 KiB"),
            ({"at": "soon"}, "not a time"), ({"at": FAR, "endAt": FAR}, "no endAt"),
            ({"at": instant(time.time() - 3600)}, "in the past")]:
        assert words in api("PUT", f"{REMIND}/a", body, status=400)
    for name in ("a%20b", "a%2Fb", "a%09", "a%C2%A0", "%EF%BB%BFa", "a%E2%80%8B", "x" * 201):
        assert "an id has" in api("PUT", f"{REMIND}/{name}", daily, status=400)
    api("PUT", "/flows/billing/remnd/schedules/a", daily, status=404)
    api.get(f"{REMIND}/a", status=404)
    assert api.get("/schedules")["items"] == []


def test_settings_mean_what_they_do_in_a_file(cronwright):
    api = listen(cronwright, cronwright.write(FLOWS))
    # That day is a Saturday.
    moved = {"schedule": "0 9 2 1 *", "startAt": "2190-01-01", "timezone": "UTC",
             "calendar": {"name": "office", "onClosed": "next"}}
    assert api("PUT", f"{REMIND}/a", moved)["nextTick"] == "2190-01-04T09:00:00Z"
    one_day = {"times": [{"hour": 9, "minute": 30}], "startAt": "2190-01-01", "endAt": "2190-01-01"}
    assert api("PUT", f"{REMIND}/b", one_day)["nextTick"] == "2190-01-01T00:30:00Z"
    spread = {api("PUT", f"{REMIND}/h{n}", {"schedule": "H H 1 1 *"})["nextTick"] for n in range(5)}
    assert len(spread) > 1
    alike = [{"id": f"n{n}", "schedule": "H H 1 1 *"} for n in range(5)]
    alike += [moved | {"id": "m"}, moved | {"id": "z", "timezone": "Asia/Tokyo"}]
    api.post(REMIND, items=alike)
    for item in alike:
        assert api("PUT", f"{REMIND}/{item.pop('id')}", item)["outcome"] == "unchanged"


def test_a_calendar_is_that_of_the_project_at_each_put(cronwright):
    api = listen(cronwright, cronwright.write(FLOWS))
    weekends = {"schedule": "0 9 * * FRI,SAT", "calendar": "office"}
    cronwright("deploy", cronwright.write(
        FLOWS.replace("billing", "gulf").replace("Saturday, Sunday", "Friday"), "gulf.yaml"))
    days = [time.strftime("%a", time.gmtime(seconds(api("PUT", path, weekends)["nextTick"])))
            for path in (f"{REMIND}/a", "/flows/gulf/remind/schedules/a", f"{REMIND}/b")]
    assert days == ["Fri", "Sat", "Fri"]


def test_a_post_is_all_or_none_and_lists_are_paged(on_each_store):
    api = listen(on_each_store, on_each_store.write(FLOWS))
    items = [{"id": f"t{n:04}", "at": FAR} for n in range(1000)]
    assert "items[999] (bad)" in api.post(REMIND, 400, items=items[1:] + [{"id": "bad"}])
    assert "twice" in api.post(REMIND, 400, items=items[1:] + items[-1:])
    assert "at most 1000" in api.post(REMIND, 400, items=items + [{"id": "more", "at": FAR}])
    assert api.get(REMIND)["items"] == []
    for outcome in ("created", "unchanged"):
        assert {one["outcome"] for one in api.post(REMIND, items=items)["items"]} == {outcome}
    api("PUT", "/flows/billing/invoice/schedules/z", {"at": FAR})
    assert ids(api.get(f"{REMIND}?limit=2&after=t0500")["items"]) == ["t0501", "t0502"]
    after = api.get("/schedules?limit=1")["next"]
    assert ids(api.get(f"/schedules?limit=1&after={after}")["items"]) == ["t0000"]
    flow = api.get("/flows/billing/remind")
    assert flow["added"] == {"count": 1000, "waiting": 0, "hasMore": False}
    assert flow["nextTick"] == FAR
    assert api.get("/flows?state=unscheduled")["items"] == []


def test_puts_that_share_a_commit_are_answered_each_for_itself(on_each_store):
    cronwright = on_each_store
    api = listen(cronwright, cronwright.write(FLOWS))
    callers = [(api, 200), (api.with_key(new_key(cronwright, "ann", "operator", "billing")), 200),
               (api.with_key(new_key(cronwright, "vic", "viewer", "billing")), 403),
               (api.with_key(new_key(cronwright, "out", "operator", "other")), 404),
               (api.with_key("wrong"), 401)]

    def put(n):
        caller, status = callers[n % 5]
        is_bad = n % 3 == 0 and status == 200
        timer = {"at": "x" if is_bad else FAR, "body": n}
        reply = caller.raw("PUT", f"/api/v1{REMIND}/t{n}", timer)
        assert reply.status == (400 if is_bad else status), reply.text
        return reply.status == 200 and (f"t{n}", "ann" if n % 5 else "root")
    with ThreadPoolExecutor(30) as pool:
        answered = set(filter(None, pool.map(put, range(150))))
    assert api.get(f"{REMIND}/t1")["body"] == 1
    assert "body" not in callers[2][0].get(f"{REMIND}/t1")
    callers[2][0]("DELETE", f"{REMIND}/t1", status=403)
    assert callers[3][0].get("/schedules")["items"] == []
    cronwright("user", "remove", "ann")
    callers[1][0]("PUT", f"{REMIND}/late", {"at": FAR}, status=401)
    api.server.kill()
    assert {(one["id"], one["updatedBy"]) for one in listed(cronwright)} == answered


def test_an_answered_put_outlasts_a_crash_of_postgres(cronwright):
    # In a crash PostgreSQL loses the commits that nobody has waited for.
    with Postgres("wal_writer_delay=10s") as database:
        cronwright.store = cronwright.env["CRONWRIGHT_STORE"] = database.new_database()
        api = listen(cronwright, cronwright.write(FLOWS))
        names = [f"t{n}" for n in range(5)]
        for name in names:
            api("PUT", f"{REMIND}/{name}", {"at": FAR})
        database.crash()
        api.server.kill()
        database.start()
        assert ids(listed(cronwright)) == names


def test_a_scoped_key_manages_those_of_its_flow_alone(on_each_store):
    cronwright = on_each_store
    api = listen(cronwright, cronwright.write(FLOWS))
    api("PUT", "/flows/billing/invoice/schedules/other", {"at": FAR})
    app, trigger = (
        api.with_key(cronwright("key", "create", "root", "--flow", "billing/remind",
                                "--may", right).stdout.strip())
        for right in ("schedule", "trigger"))
    app("PUT", f"{REMIND}/own", {"at": FAR})
    app("PUT", "/flows/billing/invoice/schedules/own", {"at": FAR}, status=404)
    trigger("PUT", f"{REMIND}/own", {"at": FAR}, status=403)
    app.post("/flows/billing/invoice/schedules", 404, items=[{"id": "own", "at": FAR}])
    app.get("/flows/billing/invoice/schedules/other", status=404)
    app("DELETE", "/flows/billing/invoice/schedules/other", status=404)
    assert ids(app.get("/schedules")["items"]) == ["own"]
    app("DELETE", f"{REMIND}/own")


def test_a_repeat_keeps_who_made_it_and_a_change_names_who_changed_it(cronwright):
    root = listen(cronwright, cronwright.write(FLOWS))
    ann = root.with_key(new_key(cronwright, "ann", "operator", "billing"))
    first = ann("PUT", f"{REMIND}/a", {"at": FAR})
    assert root("PUT", f"{REMIND}/a", {"at": FAR}) == first | {"outcome": "unchanged"}
    assert root("PUT", f"{REMIND}/a", {"at": FAR, "body": 1})["updatedBy"] == "root"


def test_a_repeated_put_of_a_fired_timer_gives_its_run(on_each_store):
    cronwright = on_each_store
    api = listen(cronwright, cronwright.write(FLOWS))
    timer = {"at": instant(time.time() - 1), "vars": {"order": "17"}}
    assert api("PUT", f"{REMIND}/o-17", timer)["outcome"] == "created"
    [run] = cronwright.await_runs("remind", "--source", "o-17")
    assert "o-17 18" in cronwright("logs", run["id"]).stdout
    again = api("PUT", f"{REMIND}/o-17", timer)
    assert (again["outcome"], again["run"]) == ("fired", run["id"])
    assert "has fired" in api.get(f"{REMIND}/o-17", status=404)
    assert listed(cronwright) == [] and len(cronwright.runs()) == 1
    assert "succeeded" in cronwright("why", "remind", "--source", "o-17").stdout


@pytest.mark.both_ways
def test_runs_why_and_backfill_take_a_source(on_each_store):
    cronwright = on_each_store
    cronwright.serve(cronwright.write(FLOWS))
    for name in ("acme", "bolt", "gone"):
        cronwright("schedule", "add", "invoice", name, "--cron", "* * * * * *")
    for name in ("acme", "bolt", "gone"):
        cronwright.await_runs("invoice", "--source", name, status="failed")
        cronwright("schedule", "remove" if name == "gone" else "pause", "invoice", name)
    wait_until(lambda: all(run["status"] not in ("queued", "running") for run in cronwright.runs()))
    assert ids(listed(cronwright, "--failing")) == ["acme", "bolt"]
    failed = cronwright.runs("invoice", "--source", "acme", "--status", "failed")
    assert {run["source"] for run in failed} == {"acme"}
    tick = failed[0]["scheduledAt"]
    why = cronwright.json("why", "invoice", "--source", "acme", "--at", tick)
    assert [run["id"] for run in why["records"]] == [failed[0]["id"]]
    assert "was added at" in cronwright("why", "invoice", "--source", "acme", "--at",
                                        instant(seconds(tick) - 3600)).stdout
    assert "--source" in cronwright("why", "invoice").stdout
    assert "no source" in cronwright("runs", "invoice", "--source", "acne", status=2).stderr
    assert "removed" in cronwright("backfill", "invoice", "--source", "gone", "--failed",
                                   status=2).stderr

    cronwright.write("", "mended")
    cronwright("backfill", "invoice", "--source", "acme", "--from", tick, "--to", tick)
    [again] = cronwright.runs("invoice", "--status", "succeeded")
    assert (again["source"], again["scheduledAt"], again["attempt"]) == ("acme", tick, 2)
    assert cronwright.json("retry", failed[0]["id"], "--wait")["attempt"] == 3
    cronwright("backfill", "invoice", "--failed", status=None)
    assert {run["source"] for run in cronwright.runs("--status", "succeeded")} == {"acme", "bolt"}


def test_a_source_in_the_file_can_be_named_too(cronwright):
    cronwright.serve(cronwright.write("""
        flows:
          - name: sync
            run: "true"
            sources:
              - {name: east, settings: {schedule: "* * * * * *"}}
              - {name: west, settings: {schedule: "* * * * * *"}}
    """))
    runs = cronwright.await_runs("sync", "--source", "west")
    assert {run["source"] for run in runs} == {"west"}
    tick = runs[0]["scheduledAt"]
    assert len(cronwright.json("why", "sync", "--source", "west", "--at", tick)["answers"]) == 1
    assert cronwright.json("backfill", "sync", "--source", "west", "--from", tick, "--to", tick,
                           "--force", "--dry-run")["count"] == 1
    refusal = cronwright("schedule", "add", "sync", "east", "--at", FAR, status=2)
    assert "another id" in refusal.stderr


@pytest.mark.both_ways
def test_a_deploy_or_rollback_does_not_drop_them_unasked(on_each_store):
    cronwright = on_each_store
    cronwright("deploy", cronwright.write(WITHOUT_INVOICE))
    cronwright("deploy", cronwright.write(FLOWS))
    cronwright("schedule", "add", "invoice", "acme", "--cron", "@daily")
    path = cronwright.write(WITHOUT_INVOICE)
    for command in (("deploy", path), ("deploy", path, "--dry-run"), ("rollback", "billing")):
        assert "--drop-schedules" in cronwright(*command, status=2).stderr
    cronwright("deploy", path, "--dry-run", "--drop-schedules")
    cronwright("undeploy", "billing")
    assert listed(cronwright)[0]["dormant"]
    cronwright("schedule", "add", "invoice", "bolt", "--cron", "@daily", status=2)
    cronwright("deploy", path, status=2)
    assert "drops 1 added schedule" in cronwright("deploy", path, "--drop-schedules").stderr
    cronwright("deploy", cronwright.write(FLOWS))
    assert listed(cronwright) == []


def test_a_reload_or_a_restart_keeps_the_version_that_has_their_flow(cronwright):
    server = cronwright.serve(cronwright.write(FLOWS))
    cronwright("schedule", "add", "invoice", "acme", "--cron", "@daily")
    path = cronwright.write(WITHOUT_INVOICE)
    wait_until(lambda: "--drop-schedules" in cronwright("status").stdout)
    server.stop()
    server = cronwright.serve(path)
    wait_until(lambda: "--drop-schedules" in server.errors())
    assert not listed(cronwright)[0]["dormant"]
    server.stop()
    cronwright.serve(path, "--drop-schedules")
    assert listed(cronwright) == []


@pytest.mark.parametrize("change", ["rotated", "forgotten"])
def test_input_outlasts_the_key_that_it_was_encrypted_with(on_each_store, change):
    cronwright = on_each_store
    cronwright.give_key()
    cronwright("deploy", cronwright.write(FLOWS))
    cronwright.set_secret("token", "hunter2", "billing")
    api = listen(cronwright)
    # More than are rewritten at a time.
    api("POST", REMIND, {"items": [{"id": f"o-{order}", "at": FAR, "vars": {"order": order}}
                                   for order in range(600)]})
    api.server.stop()
    queued = cronwright.json("trigger", "remind", "--var", "order=41")["id"]
    if change == "rotated":
        key = "the second key to the secrets of this test"
        cronwright("secret", "rotate-key", cronwright.write(key, "new.key"))
        cronwright.env["CRONWRIGHT_KEY"] = key
    else:
        cronwright("secret", "remove", "token", "--project", "billing")
        cronwright("secret", "forget-key")
        del cronwright.env["CRONWRIGHT_KEY"]
    for order in (0, 255, 256, 599):
        shown = cronwright.json("schedule", "show", "remind", f"o-{order}")
        assert shown["vars"] == {"order": order}
    cronwright.serve()
    assert wait_until(lambda: cronwright.runs()[0]["finishedAt"])
    assert " 42" in cronwright("logs", queued).stdout
