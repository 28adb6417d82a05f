"""The `wait` block, and `foreach` with several items at once."""
import json
import re

import pytest

from flows import block, run_flow, set_body, set_var
from program import wait_until


def serve(cronwright, *steps, **settings):
    path = cronwright.write(json.dumps({"flows": [{"name": "main", "process": steps, **settings}]}))
    server = cronwright.serve(path)
    if not settings:
        cronwright("trigger", "main")
    return server, path


def waiting_for(cronwright):
    return wait_until(lambda: [run["waitingFor"] for run in cronwright.runs("main")
                               if run["waitingFor"]])[0]


def log_of(cronwright):
    return cronwright("logs", cronwright.await_runs("main")[0]["id"]).stdout


def test_a_run_says_what_it_waits_for_and_logs_once(cronwright):
    serve(cronwright, block("wait", file='"in/a.csv"', every="10ms"), {"run": "cat in/a.csv > out"},
          schedule="* * * * * *", overlap="skip")
    assert waiting_for(cronwright) == 'the file "in/a.csv"'
    run = cronwright.runs("main")[0]
    assert run["status"] == "running"
    for command in (["status"], ["runs"], ["why", "main", "--at", run["scheduledAt"]]):
        assert 'the file "in/a.csv"' in cronwright(*command, status=None).stdout, command
    cronwright.write("whole", "in/a.csv")
    assert log_of(cronwright).count("waiting for") == 1
    wait_until(lambda: cronwright.lines("out") == ["whole"])


def test_a_wait_and_a_sleep_go_on_after_a_restart(on_each_store):
    cronwright = on_each_store
    look = {"run": "echo >> looks; test -e there"}
    branches = [[block("wait", process=[look], every="20ms")],
                [{"run": "echo before >> out"}, block("sleep", duration="2s"),
                 {"run": "echo after >> out"}]]
    server, path = serve(cronwright, block("fork", branches=branches))
    waiting_for(cronwright)
    assert server.stop() == 0
    assert cronwright.runs("main")[0]["status"] == "running"
    cronwright.write("", "there")
    cronwright.serve(path)
    assert log_of(cronwright).count("waiting for") == 1
    assert cronwright.lines("out") == ["before", "after"] and len(cronwright.runs("main")) == 1


def test_more_waits_than_one_commit_takes_all_go_on_after_a_restart(cronwright):
    server, path = serve(cronwright, block("wait", file='"there"', every="1s"),
                         schedule="0 * * 1 *", timezone="UTC", workers=2000)
    cronwright("backfill", "main", "--from", "2020-01-01T00:00:00Z", "--to", "2021-02-01T00:00:00Z",
               "--parallel", 2000, "--detach")

    def all_have(field, value):
        runs = [run for run in cronwright.runs("main") if run["kind"] == "backfill"]
        return [run[field] for run in runs] == [value] * (2 * 31 * 24)

    wait_until(lambda: all_have("waitingFor", 'the file "there"'))
    assert server.stop() == 0
    cronwright.write("", "there")
    cronwright.serve(path)
    wait_until(lambda: all_have("status", "succeeded"))


def test_a_retrys_delay_and_a_timeout_go_on_after_a_restart(cronwright):
    retry = {"attempts": 2, "delay": "1h"}
    server, path = serve(cronwright, {"type": "handle-errors", "timeout": "4s", "error": [],
                                      "process": [{"run": "echo >> out; exit 1", "retry": retry}]})
    wait_until(lambda: cronwright.lines("out"))
    server.stop()
    cronwright.serve(path)
    assert "timed out after 4s" in cronwright.await_runs("main", status="timed-out")[0]["reason"]
    assert len(cronwright.lines("out")) == 1


def test_a_long_log_keeps_its_held_back_end_across_a_restart(cronwright):
    lines = block("while", condition="vars.n < 900", body=[
        set_var("n", "vars.n + 1"),
        block("log", message=f'"line " + string(vars.n) + "{"x" * 900}"')])
    server, path = serve(cronwright, set_var("n", "0"), lines,
                         block("wait", file='"a"', every="10ms"))
    waiting_for(cronwright)
    server.stop()
    cronwright.write("", "a")
    cronwright.serve(path)
    assert re.findall(r"line (\d+)x", log_of(cronwright)) == [str(n) for n in range(1, 901)]


def test_a_file_counts_at_the_second_look_and_a_pattern_lists_the_matches(cronwright):
    for name in ("in/a.csv", "in/b.CSV", "in/c.txt", "in/folder.csv/d"):
        cronwright.write("x", name)
    one_look = {**block("wait", file='"in/a.csv"', every="1h"), "timeout": "200ms"}
    assert ('timed out after 200ms while waiting for the file "in/a.csv"; a file counts only at'
            in run_flow(cronwright, one_look).failure)
    for where in ({"pattern": "in/*.csv"}, {"pattern": "*.csv", "path": '"in"'}):
        body = run_flow(cronwright, block("wait", every="10ms", **where)).body
        assert [(file["path"], file["size"]) for file in body] == [("in/a.csv", 1), ("in/b.CSV", 1)]


def test_looks_go_on_through_failures_and_stay_out_of_the_log(cronwright):
    look = {"run": "echo >> looks; n=$(wc -l < looks); echo noise; test $n -gt 3 && echo $n"}
    serve(cronwright, set_var("n", "0"),
          block("wait", process=[set_var("n", "vars.n + 1"), look], until='body.lines[1] == "6"',
                every="10ms"),
          block("log", message='"n is " + string(vars.n)'))
    log = log_of(cronwright)
    assert len(cronwright.lines("looks")) == 6
    assert log.count("a look failed") == 1 and "n is 1" in log
    assert "noise" not in log.replace("waiting for", "") and log.count("shell") == 1


@pytest.mark.parametrize("settings, words", [
    ({"until": "body.misspelt"}, "misspelt"),
    ({"process": [{"run": "exit 3"}], "onError": "fail"}, "exit status 3"),
    ({"file": '"../outside"'}, "root")])
def test_a_mistake_ends_the_wait_at_once(cronwright, settings, words):
    assert words in run_flow(cronwright, set_body("{}"), block("wait", **settings)).failure


@pytest.mark.parametrize("step, words", [
    (block("wait"), "either `file` or `pattern`, or else"),
    (block("wait", file='"a"', until="true"), "either `file` or `pattern`, or else"),
    (block("wait", until="true", every="0s"), "at least 10ms"),
    (block("wait", pattern="*/a.csv"), "within one folder"),
    (block("foreach", items="[]", body=[], parallel=2), "needs `mode: map`")])
def test_settings_that_make_no_sense_fail_at_load(cronwright, step, words):
    assert words in run_flow(cronwright, step).load_error


def test_a_dry_run_passes_once(cronwright):
    done = run_flow(cronwright, block("wait", file='"never"'),
                    block("wait", process=[{"run": "look"}], until="false"),
                    block("while", condition="true", body=[{"run": "pass"}]),
                    arguments=["--dry-run"])
    assert done.status == 0
    assert [done.out.count(words) for words in ("wait for", "-c look", "-c pass")] == [2, 1, 1]


def test_passes_run_side_by_side_and_keep_their_order(cronwright):
    # The first can only end after the last has begun.
    meet = block("shell", env={"I": "vars.item"},
                 command="touch $I; until test -e 3; do sleep 0.01; done; printf $I")
    loop = block("foreach", items="[1, 2, 3]", mode="map", parallel=3,
                 body=[meet, set_body("body.stdout")])
    assert run_flow(cronwright, loop).body == ["1", "2", "3"]


def test_no_more_passes_run_than_parallel_says(cronwright):
    count = block("shell", command="echo + >> out; sleep 0.02; echo - >> out")
    run_flow(cronwright, block("foreach", items="[1, 2, 3, 4, 5, 6]", mode="map", parallel=2,
                               body=[count])).message
    marks = cronwright.lines("out")
    assert len(marks) == 12
    assert max(marks[:n].count("+") - marks[:n].count("-") for n in range(12)) <= 2


def test_a_failure_names_its_item_without_its_secrets(cronwright):
    cronwright.set_secret("KEY", "s3cr3t-value", "test")
    loop = block("foreach", items='["a", secret("KEY")]', onError="continue",
                 body=[block("fail", message='"no"')])
    assert ('2 of 2 items failed: item 1 ("a"): block "fail": no; item 2 ("***"): block "fail": no'
            in run_flow(cronwright, loop).failure)
