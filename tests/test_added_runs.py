"""How added schedules run, and what becomes of them as their project and their store change."""
import json
import sqlite3
import time
from contextlib import closing

import pytest

from api_client import listen
from program import instant, wait_until

FAR = "2190-03-15T15:00:00Z"
SHOW = """
    calendars: [{name: office, closedWeekdays: [Saturday, Sunday]}]
    flows:
      - name: show
        inputs: {days: {type: int, default: 7}, region: {type: string, required: true}}
        arguments: {region: north}
        process:
          - type: log
            settings: {message: '"got " + toJson([body, vars.days, vars.region, initiator])'}
"""


def add_due_timer(cronwright, flow, name, *arguments):
    at = instant(time.time() - 1)
    cronwright("schedule", "add", flow, name, "--at", at, *arguments)
    return at


def shown(cronwright, run):
    return json.loads(cronwright("logs", run["id"]).stdout.partition("got ")[2].splitlines()[0])


def flow_status(cronwright):
    [flow] = cronwright.json("status")["flows"]
    return flow


@pytest.mark.both_ways
def test_a_run_has_its_data_the_flows_arguments_and_no_user(on_each_store):
    cronwright = on_each_store
    cronwright.serve(cronwright.write(SHOW))
    refusal = cronwright("schedule", "add", "show", "a", "--at", FAR, "--var", "dys=3", status=2)
    assert 'did you mean "days"' in refusal.stderr
    add_due_timer(cronwright, "show", "given", "--data", '{"n": 1}', "--var", "days=3")
    add_due_timer(cronwright, "show", "bare", "--data", "2")
    runs = {run["source"]: run for run in cronwright.await_runs("show", count=2)}
    assert shown(cronwright, runs["given"]) == [{"n": 1}, 3, "north", "cron"]
    assert shown(cronwright, runs["bare"]) == [2, 7, "north", "cron"]


def test_inputs_that_have_changed_since_the_put_fail_the_run(cronwright):
    cronwright("deploy", cronwright.write(SHOW))
    add_due_timer(cronwright, "show", "old", "--var", "days=3")
    cronwright("undeploy", "jobs")
    assert "stricter" not in cronwright("deploy", cronwright.write(SHOW)).stderr
    for inputs, is_stricter in [("a: {type: int}, days", False),
                                ("a: {type: int, required: true}, days", True), ("weeks", True)]:
        path = cronwright.write(SHOW.replace("{days", "{" + inputs).replace("vars.days", "0"))
        assert ("stricter" in cronwright("deploy", path, "--dry-run").stderr) == is_stricter
    assert "stricter" in cronwright("deploy", path).stderr
    cronwright.serve(path)
    [run] = cronwright.await_runs("show", "--source", "old", status="failed")
    assert "days" in run["reason"]


@pytest.mark.both_ways
def test_they_outlast_deploys_a_rollback_and_an_undeploy(on_each_store):
    cronwright = on_each_store
    cronwright("deploy", cronwright.write(SHOW))
    cronwright("schedule", "add", "show", "often", "--cron", "* * * * * *", "--data", "1")
    cronwright("deploy", cronwright.write(SHOW.replace("north", "south")))
    cronwright("rollback", "jobs")
    add_due_timer(cronwright, "show", "once", "--data", "2")
    cronwright("undeploy", "jobs")
    dormant = instant(time.time() + 1)
    assert cronwright.json("schedule", "show", "show", "often")["dormant"]
    wait_until(lambda: instant(time.time() - 1) > dormant)
    cronwright.serve(cronwright.write(SHOW.replace("north", "west")))
    [run] = cronwright.await_runs("show", "--source", "once")
    assert shown(cronwright, run)[::2] == [2, "west"]
    cronwright.await_runs("show", "--source", "often", "--since", dormant)
    why = cronwright.json("why", "show", "--source", "often", "--at", dormant)
    assert why["records"] == [] and "undeployed" in why["answers"][0]


@pytest.mark.parametrize("obstacle", ["concurrencyGroup: one", "runsOn: {role: db}"])
def test_a_timer_whose_run_is_queued_outlasts_an_undeploy(on_each_store, obstacle):
    cronwright = on_each_store
    flows = """
        concurrencyGroups: [{name: one, runs: 1}]
        flows:
          - {name: hog, concurrencyGroup: one, run: 'until test -e go; do sleep 0.1; done'}
          - {name: remind, %s, run: 'true'}
    """
    cronwright("deploy", cronwright.write(flows % obstacle))
    cronwright.serve()
    cronwright("trigger", "hog")
    cronwright.await_runs("hog", status="running")
    add_due_timer(cronwright, "remind", "once")
    [timer] = cronwright.await_runs("remind", status="queued")
    cronwright("trigger", "remind")
    cronwright("undeploy", "jobs")
    cronwright.write("", "go")
    cronwright.await_runs("hog")
    assert [(run["status"], run["waitingFor"]) for run in cronwright.runs("remind")] == [
        ("queued", "its project to be deployed again"), ("cancelled", None)]
    cronwright("deploy", cronwright.write(flows % "workers: 1"))
    assert [run["id"] for run in cronwright.await_runs("remind")] == [timer["id"]]


def test_a_refused_reload_goes_through_once_the_last_is_removed(on_each_store):
    cronwright = on_each_store
    cronwright.serve(cronwright.write(SHOW))
    cronwright("schedule", "add", "show", "a", "--at", FAR)
    cronwright.write(SHOW.replace("name: show", "name: renamed"))
    wait_until(lambda: "--drop-schedules" in cronwright("status").stdout)
    cronwright("schedule", "remove", "show", "a")
    cronwright.write(SHOW.replace("name: show", "name: renamed") + "    # Again.\n")
    wait_until(lambda: flow_status(cronwright)["flow"] == "renamed")
    wait_until(lambda: cronwright.json("status")["problems"] == [])


def test_a_copy_of_the_store_has_them_all(cronwright, postgres):
    server = cronwright.serve(cronwright.write(SHOW))
    cronwright.set_secret("token", "value")
    at = add_due_timer(cronwright, "show", "fired", "--data", "1")
    [run] = cronwright.await_runs("show")
    server.stop()
    office = ("--cron", "0 9 2 1 *", "--start-at", "2190-01-01", "--calendar", "office",
              "--on-closed", "next")
    cronwright("schedule", "add", "show", "yearly", *office)
    cronwright("schedule", "pause", "show", "yearly")
    add_due_timer(cronwright, "show", "due", "--data", '"swordfish"')
    before = cronwright("schedule", "list", "--json").stdout
    with closing(sqlite3.connect(cronwright.store)) as store:
        assert "swordfish" not in "".join(store.iterdump())

    cronwright.env["CRONWRIGHT_KEY_FILE"] = str(cronwright.folder / "xdg-config/cronwright/key")
    for target in (postgres.new_database(), str(cronwright.folder / "back.db")):
        cronwright("store", "copy", target)
        cronwright.env["CRONWRIGHT_STORE"] = target
        assert cronwright("schedule", "list", "--json").stdout == before
        assert cronwright.json("schedule", "add", "show", "yearly",
                               *office)["outcome"] == "unchanged"
        assert cronwright.json("schedule", "add", "show", "fired", "--at", at)["run"] == run["id"]
    cronwright("schedule", "add", "show", "new", "--at", FAR)
    cronwright.serve()
    [due] = cronwright.await_runs("show", "--source", "due")
    assert shown(cronwright, due)[0] == "swordfish"


def test_a_backlog_shows_in_status_and_why_and_runs_after_a_restart(on_each_store):
    cronwright = on_each_store
    path = cronwright.write("""
        flows:
          - name: work
            workers: 2
            process: [{type: shell, command: 'until test -e go; do sleep 0.1; done'}]
    """)
    api = listen(cronwright, path)
    at = instant(time.time() - 1)
    api.post("/flows/jobs/work/schedules", items=[{"id": f"t{n:02}", "at": at} for n in range(30)])
    wait_until(lambda: flow_status(cronwright)["running"] == 2)
    assert flow_status(cronwright)["added"]["waiting"] == 28
    assert "28 waiting" in cronwright("status").stdout
    assert "waiting in the store" in cronwright("why", "work", "--source", "t29").stdout
    api.server.stop()
    cronwright.write("", "go")
    cronwright.serve(path)
    runs = cronwright.await_runs("work", count=30)
    assert sorted(run["source"] for run in runs) == [f"t{n:02}" for n in range(30)]


def test_a_run_that_outlasts_its_schedule_is_not_tried_again(on_each_store):
    cronwright = on_each_store
    cronwright.serve(cronwright.write("""
flows:
  - name: work
    retry: {attempts: 2, delay: 1ms}
    run: until test -e go; do sleep 0.05; done; false
"""))
    for name in ("gone", "kept"):
        add_due_timer(cronwright, "work", name)
    cronwright.await_runs("work", count=2, status="running")
    cronwright("schedule", "add", "work", "gone", "--at", FAR)
    cronwright("schedule", "remove", "work", "gone")
    cronwright.write("", "go")
    runs = cronwright.await_runs("work", count=3, status="failed")
    assert sorted(run["source"] for run in runs) == ["gone", "kept", "kept"]
    assert len(cronwright.runs()) == 3


def test_why_knows_of_a_timer_that_was_removed_as_it_waited(cronwright):
    cronwright("deploy", cronwright.write("flows: [{name: work, run: 'true'}]"))
    add_due_timer(cronwright, "work", "gone")
    assert "has been due since" in cronwright("schedule", "show", "work", "gone").stdout
    cronwright("schedule", "remove", "work", "gone")
    assert "will not run" in " ".join(cronwright("why", "work", "--source", "gone").stdout.split())


def test_a_late_timer_fires_unless_its_own_catch_up_forbids_it(cronwright):
    clock = cronwright.fake_clock("2030-01-01T00:00:00Z")
    path = cronwright.write(SHOW)
    cronwright("deploy", path)
    cronwright("schedule", "add", "show", "any", "--at", "1h")
    cronwright("schedule", "add", "show", "prompt", "--at", "1h", "--catch-up", "10m",
               "--data", "5")
    clock.step(40 * 86_400)
    cronwright.serve(path)
    cronwright.await_runs("show", "--source", "any")
    cronwright.await_runs("show", "--source", "prompt", status="missed")
    assert cronwright("schedule", "list", "--json").stdout == ""
    cronwright("backfill", "show", "--missed")
    [run] = cronwright.runs("show", "--source", "prompt", "--status", "succeeded")
    assert shown(cronwright, run)[0] == 5


def test_failures_are_one_problem_that_names_a_schedule(on_each_store):
    cronwright = on_each_store
    cronwright.serve(cronwright.write("""
        flows:
          - name: bill
            process: [{type: if, condition: body, then: [{type: fail, message: '"no card"'}]}]
    """))
    for name in ("acme", "bolt"):
        add_due_timer(cronwright, "bill", name, "--data", "true")
    cronwright.await_runs("bill", status="failed", count=2)
    add_due_timer(cronwright, "bill", "fine", "--data", "false")
    cronwright.await_runs("bill")
    [problem] = wait_until(lambda: cronwright.json("status")["problems"])
    assert "acme" in problem["message"] or "bolt" in problem["message"]
    cronwright("acknowledge", "bill")
    wait_until(lambda: cronwright.json("status")["problems"] == [])


def test_a_scoped_key_reads_the_runs_of_its_schedules(cronwright):
    api = listen(cronwright, cronwright.write(SHOW))
    key = cronwright("key", "create", "root", "--flow", "jobs/show", "--may", "schedule")
    remote = {"CRONWRIGHT_SERVER": api.url, "CRONWRIGHT_TOKEN": key.stdout.strip()}
    cronwright("schedule", "add", "show", "own", "--cron", "* * * * * *", env=remote)
    [run, *_] = cronwright.await_runs("show")
    assert run["id"] in cronwright("runs", "show", "--source", "own", "--json", env=remote).stdout
    for verb in ("show", "pause", "resume", "remove"):
        cronwright("schedule", verb, "show", "own", env=remote)
    assert cronwright("trigger", "show", env=remote, status=None).returncode != 0


def test_a_source_in_the_file_may_take_the_id_of_one_that_is_gone(cronwright):
    cronwright("deploy", cronwright.write("flows: [{name: sync, run: 'true'}]"))
    cronwright("schedule", "add", "sync", "east", "--cron", "@daily")
    path = cronwright.write("""
        flows:
          - {name: sync, run: "true", sources: [{name: east, settings: {schedule: "* * * * * *"}}]}
    """)
    assert "schedule remove" in cronwright("deploy", path, status=2).stderr
    cronwright("schedule", "remove", "sync", "east")
    cronwright.serve(path)
    cronwright.await_runs("sync", "--source", "east")
