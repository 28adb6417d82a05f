"""Each channel of `alert` against a server on loopback, which also refuses, fails and hangs."""
import email
import email.policy
import json
import os
import re
import threading
from pathlib import Path

import pytest
from http_server import HttpServer, Last, answer
from program import instant, is_alive, wait_until
from scripted_smtp import HANG_UP, ScriptedSmtp
from servers import HOST, spare_port

KEY = "0123456789abcdef0123456789abcdef"
NOISE = "<!channel> @here ``` <@U1> & [x](http://y)"


def project(alert, name="backup", **service):
    return json.dumps({"service": {"name": "jobs", "alert": alert, **service}, "flows": [
        {"name": name, "description": "Dumps the <b>orders</b>", "owner": "Data team",
         "run": "cat noise; test -e mended"}]})


def serve(cronwright, alert, name="backup", env=None):
    cronwright.write(NOISE + "\n", "noise")
    return cronwright.serve(cronwright.write(project(alert, name)), "--public-url",
                            "https://cron.example/", env=env)


def fail(cronwright, name="backup"):
    return json.loads(cronwright("trigger", name, "--wait", "--json", status=1).stdout)["id"]


def mend(cronwright):
    cronwright.write("", "mended")
    cronwright("trigger", "backup", "--wait")


def bodies(server, count):
    wait_until(lambda: len(server.requests) >= count)
    return [json.loads(request.body) for request in server.requests]


def problems(cronwright):
    return {one["cause"]: one for one in cronwright.json("status")["problems"]}


def test_the_readmes_first_job_alerts_with_one_added_line(cronwright):
    readme = (Path(__file__).parent.parent / "README.md").read_text()
    job = re.search(r"```yaml\n(.*?)```", readme, re.S)[1]
    assert job.count("alert") == 1
    with HttpServer() as chat:
        cronwright.set_secret("ops-hook", chat.url)
        cronwright.serve(cronwright.write(job.replace("run: tar", "run: no-such-tar")))
        fail(cronwright)
        assert "jobs/backup failed" in bodies(chat, 1)[0]["text"]


def test_slack_gets_it_all_and_users_text_pings_nobody(cronwright):
    with HttpServer(answer(b"ok")) as chat:
        cronwright.set_secret("hook", chat.url + "/services/T0/B0/x")
        serve(cronwright, {"slack": {"secret": "hook"}})
        run = fail(cronwright)
        [body] = bodies(chat, 1)
    assert chat.requests[0].headers["Content-Type"].startswith("application/json")
    text, link = body["text"].rsplit("\n", 1)
    assert link == f"<https://cron.example/runs/{run}|Open in Cronwright>"
    assert "<" not in text and "@here" not in text and text.count("```") == 2
    for part in ("jobs/backup failed", "Dumps the &lt;b&gt;", "Data team", "&lt;!channel&gt;"):
        assert part in text
    assert re.search(r"Tick: [-\d]+ [:\d]+ UTC", text)
    assert "cronwright:" not in cronwright("status").stdout
    assert "cronwright:" not in cronwright("check", "jobs.yaml").stdout


def test_pagerdutys_incident_is_resolved_on_recovery(cronwright):
    with HttpServer(answer({"status": "success"}, 202)) as events:
        cronwright.set_secret("key", KEY)
        serve(cronwright, {"pagerduty": {"secret": "key", "url": events.url + "/v2/enqueue"}})
        run = fail(cronwright)
        mend(cronwright)
        trigger, resolve = bodies(events, 2)
    assert resolve == {"routing_key": KEY, "event_action": "resolve",
                       "dedup_key": trigger["dedup_key"]}
    assert (trigger["routing_key"], trigger["event_action"]) == (KEY, "trigger")
    assert trigger["links"][0]["href"] == f"https://cron.example/runs/{run}"
    payload = trigger["payload"]
    assert payload["summary"].startswith("jobs/backup failed")
    assert (payload["source"], payload["severity"]) == ("jobs/backup", "error")
    assert payload["custom_details"]["logs"] == [NOISE]


def test_alerts_outlast_a_restart_and_servers_that_refuse_fail_and_hang(cronwright):
    clock = cronwright.fake_clock()
    released = threading.Event()

    def hang(_):
        released.wait(60)
        return Last(b"")

    def backlogs():
        return [one["message"] for one in cronwright.json("status")["problems"]
                if one["cause"] == "undelivered"]

    answers = answer(b"no", 403), answer(b"oops", 500), hang, answer(b"{", 200)
    with HttpServer(*answers) as chat, HttpServer(*answers) as hook, HttpServer(*answers) as events:
        cronwright.set_secret("key", KEY)
        server = serve(cronwright, [{"slack": chat.url}, {"webhook": hook.url},
                                    {"pagerduty": {"secret": "key", "url": events.url}}])
        fail(cronwright)
        wait_until(lambda: len(backlogs()) == 3)
        assert all(message.startswith("1 alert to send") for message in backlogs())
        server.stop()
        cronwright.serve("jobs.yaml")
        wait_until(lambda: clock.step(1) or not backlogs())
        released.set()
    for target in (chat, hook, events):
        assert len(target.requests) == 4 and b"jobs/backup" in target.requests[3].body


def test_a_redirect_to_a_sign_in_page_is_no_delivery(cronwright):
    with HttpServer(answer(status=302, Location="/sign-in"), answer(b"Who are you?")) as hook:
        cronwright("deploy", cronwright.write(project({"webhook": hook.url})))
        assert "302" in cronwright("alert", "test", "jobs", status=1).stdout


def test_time_in_a_wait_does_not_make_a_run_slow(cronwright):
    clock = cronwright.fake_clock()
    cronwright.serve(cronwright.write("""
        flows:
          - {name: waits, process: [{type: wait, file: '"ready"', every: 100ms}]}
          - {name: hangs, run: 'until test -e ready; do sleep 0.1; done'}
        """))
    ready = cronwright.write("x", "ready")
    for flow in ("waits", "hangs"):
        cronwright("trigger", flow, "--wait")
    ready.unlink()
    for flow in ("waits", "hangs"):
        cronwright("trigger", flow)
    wait_until(lambda: any(run["waitingFor"] for run in cronwright.runs("waits")))
    cronwright.await_runs("hangs", status="running")
    clock.step(11 * 60)
    wait_until(lambda: "slow" in problems(cronwright))
    assert [(one["flow"], one["cause"]) for one in cronwright.json("status")["problems"]] == [
        ("hangs", "slow")]


def test_what_waits_for_a_dead_address_goes_to_the_mended_one_as_a_summary(cronwright):
    serve(cronwright, {"webhook": f"http://{HOST}:{spare_port()}"})
    fail(cronwright)
    wait_until(lambda: problems(cronwright).get("undelivered"))
    mend(cronwright)
    with HttpServer() as hook:
        cronwright.write(project({"webhook": hook.url}))
        [body] = bodies(hook, 1)
    assert [one["cause"] for one in body["incidents"]] == ["failed", "recovered"]
    assert (body["cause"], body["owner"]) == ("recovered", "Data team")
    assert re.search(r"\n- jobs/backup failed \([-\d]+ [:\d]+ UTC\): block", body["text"])


@pytest.mark.parametrize("before, after", [("pay", "web pay"), ("web pay", "pay"),
                                           ("web ops pay", "pay web ops")])
def test_a_channel_keeps_its_alerts_when_others_come_and_go(on_each_store, before, after):
    cronwright = on_each_store
    is_up = threading.Event()
    with HttpServer(lambda _: answer(status=200 if is_up.is_set() else 503)) as hook:
        def deploy(names):
            return cronwright("deploy", cronwright.write(json.dumps({"flows": [
                {"name": name, "run": f"test -e mended-{name}",
                 "alert": {"webhook": f"{hook.url}/{name}"}} for name in names.split()]})))
        deploy(before)
        server = cronwright.serve()
        fail(cronwright, "pay")
        wait_until(lambda: problems(cronwright).get("undelivered"))
        server.stop()
        assert "drops" not in deploy(after).stderr
        is_up.set()
        cronwright.serve()
        wait_until(lambda: "undelivered" not in problems(cronwright))
        sent = len(hook.requests)
        cronwright.write("", "mended-pay")
        cronwright("trigger", "pay", "--wait")
        assert bodies(hook, sent + 1)[-1]["cause"] == "recovered"
    assert sent >= 2 and {request.target for request in hook.requests} == {"/pay"}


@pytest.mark.parametrize("edits, heard", [
    # Each edit gives the flows' addresses, and `service` that of the service.
    ([{"pay": "b"}], []),
    ([{"pay": "b", "hr": "x"}], []),
    ([{"pay": "b x"}], []),
    ([{"pay": "b"}, {"pay": "b", "hr": "x"}], []),
    ([{"pay": "b", "hr": "x"}, {"pay": "b", "hr": "x", "ops": "y", "it": "z"}], []),
    ([{"hr": "x", "pay": "b", "ops": "a"}], ["/a"]),
    ([{"pay": "b", "service": "a"}], ["/a"]),
    ([{"pay": "b", "hr": "x"}, {"pay": "b", "web": "y", "hr": "x"}], ["/y"]),
])
def test_a_removed_flow_alerts_only_to_its_own_channel(on_each_store, edits, heard):
    cronwright = on_each_store
    with HttpServer() as hook:
        def deploy(addresses):
            alerts = {name: [{"webhook": f"{hook.url}/{one}"} for one in some.split()]
                      for name, some in addresses.items()}
            cronwright("deploy", cronwright.write(json.dumps({
                "service": {"alert": alerts.pop("service", False)},
                "flows": [{"name": name, "alert": alert,
                           "run": f"until test -e go; do sleep 0.05; done; false {name}"}
                          for name, alert in alerts.items()]})))
        deploy({"web": "a", "pay": "b"})
        cronwright.serve()
        cronwright("trigger", "web")
        cronwright.await_runs("web", status="running")
        for edit in edits:
            deploy(edit)
        cronwright("trigger", "pay")
        cronwright.await_runs("pay", status="running")
        cronwright.write("", "go")
        cronwright.await_runs(count=2, status="failed")
        wait_until(lambda: not cronwright.runs("--status", "queued")
                   and not cronwright.runs("--status", "running")
                   and any(b"jobs/pay" in one.body for one in hook.requests))
        wait_until(
            lambda: [one.target for one in hook.requests if b"jobs/web" in one.body] == heard)


@pytest.mark.parametrize("after", [{"hr": "x"}, {"web": "x", "pay": "y"}])
def test_a_backlog_goes_to_no_address_that_is_not_an_edit_of_its_own(cronwright, after):
    with HttpServer(lambda request: answer(status=503 if request.target == "/a" else 200)) as hook:
        def deploy(addresses):
            return cronwright("deploy", cronwright.write(json.dumps({"flows": [
                {"name": name, "run": f"false {name}", "alert": {"webhook": f"{hook.url}/{one}"}}
                for name, one in addresses.items()]})))
        deploy({"web": "a", "pay": "a"})
        server = cronwright.serve()
        fail(cronwright, "pay")
        wait_until(lambda: problems(cronwright).get("undelivered"))
        server.stop()
        assert "drops 1 undelivered alert" in deploy(after).stderr
        cronwright.serve()
        fail(cronwright, next(iter(after)))
        wait_until(lambda: hook.requests[-1].target == "/x")
    assert not [one for one in hook.requests if one.target != "/a" and b"jobs/pay" in one.body]


def test_a_flow_of_its_own_resumes_at_the_step_that_failed(cronwright):
    cronwright.serve(cronwright.write("""
        service: {alert: page}
        flows:
          - {name: backup, run: exit 1}
          - {name: page, process: [{run: echo x >> first}, {run: test -e up && echo x >> second}]}
        """))
    fail(cronwright)
    cronwright.await_runs("page", status="failed")
    cronwright.write("", "up")
    assert wait_until(lambda: cronwright.lines("second")) == cronwright.lines("first") == ["x"]


def test_mail_outlasts_a_server_that_refuses_fails_and_hangs(cronwright):
    released = threading.Event()
    replies = iter(["550 Not you", HANG_UP, "hang"])

    def script(line, _):
        reply = next(replies, None) if line.startswith("RCPT") else None
        if reply != "hang":
            return reply
        released.wait(60)
        return HANG_UP

    clock = cronwright.fake_clock()
    with ScriptedSmtp(script=script) as smtp:
        text = json.loads(project({"mail": {"to": "ops@example.com", "connector": "out"}}))
        text["connectors"] = [{"name": "out", "type": "smtp", "settings": {
            "host": "127.0.0.1", "port": smtp.port, "security": "none", "timeout": "1s"}}]
        cronwright.serve(cronwright.write(json.dumps(text)))
        fail(cronwright)
        wait_until(lambda: clock.step(5) or cronwright.runs("cronwright:mail", "--status",
                                                            "succeeded"))
        released.set()
    assert len(cronwright.runs("cronwright:mail", "--status", "failed")) == 3
    assert len(smtp.mails) == 1 and "MAIL FROM:<ops@example.com>" in " ".join(smtp.commands)


def test_sendmail_is_tried_again_and_gets_a_sound_mail(cronwright):
    sendmail = cronwright.write("#!/bin/sh\nmkdir tried 2>/dev/null && exit 75\n"
                                "cat > draft; mv draft mail\n", "bin/sendmail")
    sendmail.chmod(0o755)
    name = "sauvegarde-été-à-Zürich"
    serve(cronwright, {"mail": ["ops@example.com", "root"]}, name,
          env={"PATH": f"{sendmail.parent}:{os.environ['PATH']}"})
    fail(cronwright, name)
    lines = wait_until(lambda: cronwright.lines("mail"))
    assert "".join(lines[:lines.index("")]).isascii()
    mail = email.message_from_bytes("\n".join(lines).encode(), policy=email.policy.default)
    assert (mail["To"], mail["Subject"]) == ("ops@example.com, root", f"jobs/{name} failed")
    assert mail.get_content().splitlines()[-1] == NOISE


def test_a_sendmail_that_hangs_holds_up_no_other_channel_and_can_be_cancelled(cronwright):
    sendmail = cronwright.write("#!/bin/sh\ntest -e pid || { echo $$ > pid; exec sleep 600; }\n"
                                "cat > draft; mv draft mail\n", "bin/sendmail")
    sendmail.chmod(0o755)
    with HttpServer() as hook:
        serve(cronwright, [{"mail": "root"}, {"webhook": hook.url}],
              env={"PATH": f"{sendmail.parent}:{os.environ['PATH']}"})
        fail(cronwright)
        [pid] = wait_until(lambda: cronwright.lines("pid"))
        mend(cronwright)
        assert [one["cause"] for one in bodies(hook, 2)] == ["failed", "recovered"]
        [hung] = cronwright.await_runs("cronwright:mail", status="running")
        cronwright("cancel", hung["id"])
        assert "Subject: jobs/backup recovered" in wait_until(lambda: cronwright.lines("mail"))
    wait_until(lambda: not is_alive(int(pid)))


@pytest.mark.parametrize("is_served", [False, True])
def test_alert_test_shows_each_channels_answer(cronwright, is_served):
    with HttpServer(answer(b"ok")) as chat, HttpServer(answer(b"no_such_hook", 404)) as hook:
        path = cronwright.write(project([{"slack": chat.url}, {"webhook": hook.url}]))
        cronwright.serve(path) if is_served else cronwright("deploy", path)
        shown = cronwright("alert", "test", "jobs", status=1).stdout
    assert "cronwright:slack: delivered\n  status 200 ok" in shown
    assert re.search("cronwright:webhook: failed.*404.*no_such_hook", shown)
    assert "nothing is wrong" in bodies(chat, 1)[0]["text"]
    assert "undelivered" not in problems(cronwright)


def test_the_heartbeat_goes_on_through_a_pause_and_misses_nothing(cronwright):
    clock = cronwright.fake_clock(instant(1_800_000_001))
    with HttpServer() as monitor:
        path = cronwright.write(project(False, heartbeat=monitor.url + "/ping/abc"))
        server = cronwright.serve(path)
        cronwright("pause", "jobs/*")
        # The server takes up to a second to notice the step, which must not pass over the tick.
        clock.set(instant(1_800_000_054))
        wait_until(lambda: monitor.requests)
        server.stop()
        clock.step(600)
        cronwright.serve(path)
        cronwright.await_runs("cronwright:heartbeat", status="missed")
        cronwright("status", "--check")
    assert monitor.requests[0].target == "/ping/abc"
    assert "cronwright:" not in cronwright("simulate", path, "--to", "1h").stdout
    assert "cronwright:" not in cronwright("report").stdout
    assert "cronwright:heartbeat" in cronwright("report", "cronwright:heartbeat").stdout


def test_a_slow_run_is_alerted_and_acknowledged(on_each_store):
    cronwright = on_each_store
    with HttpServer() as hook:
        cronwright.serve(cronwright.write(json.dumps({
            "service": {"alert": {"webhook": hook.url}},
            "flows": [{"name": "backup", "expect": {"finishWithin": "1s"},
                       "run": "echo copying; until test -e done; do sleep 0.1; done"}]})))
        run = cronwright("trigger", "backup").stdout.strip()
        bodies(hook, 1)
        assert problems(cronwright)["slow"]["run"] == run
        cronwright("acknowledge", "backup")
        cronwright("status", "--check")
        cronwright.write("", "done")
        assert [(one["cause"], one["run"]) for one in bodies(hook, 2)] == [
            ("slow", run), ("recovered", run)]
    assert cronwright.json("status")["flows"][0]["usualMs"] >= 1000


def test_a_rejected_reload_is_alerted_and_so_is_its_end(cronwright):
    with HttpServer() as hook:
        server = serve(cronwright, {"webhook": hook.url})
        path = cronwright.write(project({"webhook": hook.url}).replace('"run"', '"rnu"'))
        cronwright.await_runs("cronwright:webhook")
        # A restart mends nothing.
        server.stop()
        server = cronwright.serve(path)
        wait_until(lambda: "a reload was rejected" in server.errors())
        cronwright.write(project({"webhook": hook.url}))
        wait_until(lambda: not problems(cronwright))
        assert len(cronwright.runs("cronwright:webhook")) == 2
        rejected, recovered = bodies(hook, 2)
    assert (rejected["flow"], rejected["cause"]) == ("jobs", "rejected")
    assert "rnu" in rejected["reason"] and "mended" not in rejected["reason"]
    assert (recovered["cause"], recovered["key"]) == ("recovered", rejected["key"])


def test_an_outage_has_its_times_as_data_and_is_acknowledged_on_record(cronwright):
    clock = cronwright.fake_clock("2027-03-15T00:12:00Z")
    path = cronwright.write("flows: [{name: sync, schedule: '@hourly', timezone: Europe/Berlin, "
                            "catchUp: false, run: 'true'}]")
    cronwright.serve(path).stop()
    clock.set("2027-03-15T03:14:00Z")
    cronwright.serve(path)
    missed = wait_until(lambda: problems(cronwright).get("missed"))
    assert (missed["firstTick"], missed["count"]) == ("2027-03-15T01:00:00Z", 3)
    assert missed["times"][0] == {"text": "01:12 CET", "at": "2027-03-15T00:12:00Z"}
    assert cronwright.runs("sync")[0]["times"] == missed["times"][:2]
    assert "unknown cause" in cronwright("acknowledge", "sync", "--cause", "x", status=2).stderr
    cronwright("acknowledge", "sync", "--reason", "not needed")
    cronwright("status", "--check")
    assert "sync, missed: not needed" in cronwright("audit").stdout


@pytest.mark.parametrize("alert, complaint", [
    ({"slack": "http://127.0.0.1:1", "flow": "backup"}, "exactly one of"),
    ({"afterFailures": 2}, "exactly one of"),
    ({"slak": "x"}, 'did you mean "slack"'),
    ({"webhook": "ops-hook"}, "does not start with http"),
    ({"mail": "a@example.com\nBcc: b@example.com"}, "each on one line"),
    ({"mail": {"to": "a@example.com", "connector": "out"}}, "no connector named"),
])
def test_a_mistake_in_a_shorthand_fails_at_load(cronwright, alert, complaint):
    result = cronwright("check", cronwright.write(project(alert)), status=2)
    assert complaint in result.stdout + result.stderr
