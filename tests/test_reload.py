"""A reload never runs half a file, and a project's problem goes only when its cause has."""
import json
import os
import shutil
import signal
import time

import pytest

from program import wait_until

MANUAL = "flows: [{name: f, run: 'true'}]\n"
NEEDY = "env: [{name: NEEDED, required: true}]\nflows: [{name: needy, run: 'true'}]\n"


def problems(cronwright):
    return [problem["message"] for problem in cronwright.json("status")["problems"]]


def await_problem(cronwright, words):
    wait_until(lambda: any(words in message for message in problems(cronwright)))


def flows(cronwright):
    return [flow["flow"] for flow in cronwright.json("status")["flows"]]


def audit(cronwright):
    lines = cronwright("audit", "--json").stdout.splitlines()
    return [(entry["action"], entry["detail"]) for entry in map(json.loads, reversed(lines))]


@pytest.mark.parametrize("owner", ["server", "another user"])
def test_a_stalled_save_is_not_loaded_until_the_file_is_closed(cronwright, owner):
    path = cronwright.write(MANUAL)
    prefix = ()
    if owner != "server":
        if os.geteuid() != 0 or not shutil.which("setpriv"):
            pytest.skip("only root can give a file away")
        os.chown(path, 12345, 12345)
        prefix = ("setpriv", "--bounding-set=-lease")
    server = cronwright.serve("jobs.yaml", prefix=prefix)
    with path.open("w") as file:
        file.write("flows:\n  - {name: half, run: 'true'}\n")
        file.flush()
        if owner == "server":
            server.signal(signal.SIGHUP)
        time.sleep(3.5)
        assert flows(cronwright) == ["f"]
        file.write("  - {name: whole, run: 'true'}\n")
    wait_until(lambda: flows(cronwright) == ["half", "whole"])
    assert [action for action, _ in audit(cronwright)] == ["deploy", "deploy"]


@pytest.mark.parametrize("name", ["b.yaml", ".env"])
def test_a_file_that_has_lost_its_content_rejects_the_reload(cronwright, name):
    cronwright.write("env: [{name: WHERE, default: here}]\n" + MANUAL, "jobs/a.yaml")
    cronwright.write("flows: [{name: g, run: 'true'}]", "jobs/b.yaml")
    cronwright.write("WHERE=there", "jobs/.env")
    cronwright.write("", "jobs/always-empty.yaml")
    cronwright.serve("jobs")
    cronwright.write("", f"jobs/{name}")
    await_problem(cronwright, f"{name} is empty")
    assert flows(cronwright) == ["f", "g"]
    cronwright.write("# on purpose", f"jobs/{name}")
    wait_until(lambda: not problems(cronwright))


def test_a_reload_never_renames_a_project(cronwright):
    cronwright.write("service: {name: billing}\n" + MANUAL)
    cronwright.serve("jobs.yaml")
    cronwright.write(MANUAL)
    await_problem(cronwright, "a reload never renames a project")
    assert [flow["project"] for flow in cronwright.json("status")["flows"]] == ["billing"]


def test_a_flow_whose_file_is_back_within_a_minute_runs_every_tick(on_each_store):
    cronwright = on_each_store
    text = "flows: [{name: tick, schedule: '* * * * * *', run: 'true'}]"
    cronwright.write(MANUAL, "jobs/a.yaml")
    path = cronwright.write(text, "jobs/b.yaml")
    cronwright.serve("jobs")
    path.unlink()
    held = wait_until(lambda: [run for run in cronwright.runs() if run["waitingFor"]])[0]
    assert held["status"] == "queued" and "a reload has removed" in held["waitingFor"]
    cronwright.write(text, "jobs/b.yaml")
    wait_until(lambda: held["id"] in [run["id"] for run in cronwright.await_runs()])
    assert {run["status"] for run in cronwright.runs()} <= {"succeeded", "running", "queued"}


def test_a_rename_says_what_it_drops(cronwright):
    text = "flows: [{name: NAME, retry: {attempts: 2, delay: 1h}, run: 'false'}]"
    cronwright.write(text.replace("NAME", "old"))
    server = cronwright.serve("jobs.yaml")
    cronwright("trigger", "old")
    cronwright.await_runs(status="failed")
    cronwright("pause", "old", "--reason", "moving")
    cronwright.write(text.replace("NAME", "new"))
    wait_until(lambda: "old is renamed to new, which drops its pause (paused by" in server.errors())
    assert "moving) and 1 queued run or retry" in server.errors()
    assert "old is renamed to new" in audit(cronwright)[-1][1]


def test_a_deploy_does_not_hide_a_file_that_is_still_broken(on_each_store):
    cronwright = on_each_store
    cronwright.write(MANUAL)
    cronwright.serve("jobs.yaml")
    cronwright.write("flows: [{name: f, rnu: x}]")
    await_problem(cronwright, "a reload was rejected")
    cronwright("deploy", cronwright.write(MANUAL + "# elsewhere", "other/jobs.yaml"), "--replace")
    cronwright("trigger", "f", "--wait")
    assert "a reload was rejected" in problems(cronwright)[0]


def test_a_broken_path_is_served_from_the_store_beside_the_others(cronwright):
    cronwright("deploy", cronwright.write(MANUAL, "a.yaml"))
    cronwright.write("flows: [{name: f, rnu: x}]", "a.yaml")
    cronwright.write("flows: [{name: g, run: 'true'}]", "b.yaml")
    cronwright.serve("a.yaml", "b.yaml")
    for flow in "a/f", "b/g":
        cronwright("trigger", flow, "--wait")
    await_problem(cronwright, "rnu")
    cronwright.write(MANUAL, "a.yaml")
    wait_until(lambda: not problems(cronwright))


@pytest.mark.parametrize("prompt", ["deploy", "SIGHUP"])
def test_a_version_that_did_not_load_is_tried_again(cronwright, prompt):
    cronwright("deploy", cronwright.write(NEEDY), env={"NEEDED": "1"})
    server = cronwright.serve()
    await_problem(cronwright, "version 1 does not load")
    cronwright("deploy", "jobs.yaml", env={"NEEDED": "1"})
    assert "version 1 does not load" in problems(cronwright)[0]
    cronwright.write("NEEDED=1", ".env")
    if prompt == "deploy":
        cronwright("deploy", "jobs.yaml")
    else:
        server.signal(signal.SIGHUP)
    wait_until(lambda: not problems(cronwright))
    cronwright("trigger", "needy", "--wait")


def test_status_names_the_server_on_which_a_version_does_not_load(cronwright):
    cronwright("deploy", cronwright.write(NEEDY), env={"NEEDED": "1"})
    able = cronwright.serve(env={"NEEDED": "1"})
    cronwright("trigger", "needy", "--wait")
    unable = cronwright.serve()
    await_problem(cronwright, f":{unable.process.pid}")
    assert f":{able.process.pid}" not in problems(cronwright)[0]


def test_a_rollback_is_audited_outlasts_a_restart_and_ends_with_its_cause(on_each_store):
    cronwright = on_each_store
    cronwright("deploy", cronwright.write(MANUAL))
    server = cronwright.serve()
    cronwright("trigger", "f", "--wait")
    cronwright("deploy", cronwright.write(NEEDY), env={"NEEDED": "1"})
    await_problem(cronwright, "version 2 does not load on a server, so the last good one runs on")
    assert audit(cronwright)[-1] == ("rollback",
                                     "version 3 from version 1, as version 2 does not load")
    server.stop()
    server = cronwright.serve()
    cronwright("trigger", "f", "--wait")
    assert len(problems(cronwright)) == 1
    cronwright.write("NEEDED=1", ".env")
    server.signal(signal.SIGHUP)
    wait_until(lambda: not problems(cronwright))
    assert flows(cronwright) == ["needy"]


def test_nothing_is_rolled_back_across_an_undeploy(cronwright):
    cronwright("deploy", cronwright.write(MANUAL))
    cronwright.serve()
    cronwright("trigger", "f", "--wait")
    cronwright("undeploy", "jobs")
    cronwright("deploy", cronwright.write(NEEDY), env={"NEEDED": "1"})
    await_problem(cronwright, "version 2 does not load")
    assert flows(cronwright) == ["needy"]
