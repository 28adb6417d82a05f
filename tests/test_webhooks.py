"""Webhook sources, as their senders see them."""
import base64
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import pytest

from api_client import listen, new_key
from program import wait_until

SECRET = "a long and random secret"
STANDARD_KEY = bytes(range(32))
STANDARD_SECRET = "whsec_" + base64.b64encode(STANDARD_KEY).decode()
RECORD = {"command": 'echo "$SEEN" >> seen', "env": {"SEEN": '{"body": body, "event": event}'}}


def project(flow=None, **settings):
    source = {"type": "webhook", "settings": settings or {"hmac": {"secret": "hook"}}}
    return json.dumps({"flows": [{"name": "push", "source": source, "run": RECORD, **(flow or {})},
                                 {"name": "plain", "run": "true"}]})


def serve(cronwright, secret=SECRET, flow=None, **settings):
    cronwright.give_key()
    cronwright.set_secret("hook", secret)
    return listen(cronwright, cronwright.write(project(flow, **settings))).with_key(None)


def with_token(cronwright, flow=None, **settings):
    return serve(cronwright, flow=flow, token={"secret": "hook"}, **settings).with_key(SECRET)


def post(sender, body="{}", path="/hooks/jobs/push", status=202, **headers):
    body = body.encode() if isinstance(body, str) else body
    reply = sender.raw("POST", path, body, **{"content_type": "application/json"} | headers)
    assert reply.status == status, reply.text
    return json.loads(reply.text)


def github(body, delivery="d1", secret=SECRET):
    digest = hmac.digest(secret.encode(), body.encode(), "sha256").hex()
    return {"x_hub_signature_256": "sha256=" + digest, "x_github_delivery": delivery,
            "x_github_event": "push"}


def standard(body, message="msg_1", age=0):
    now = int(time.time()) - age
    digest = hmac.digest(STANDARD_KEY, f"{message}.{now}.{body}".encode(), "sha256")
    return {"webhook_id": message, "webhook_timestamp": str(now),
            "webhook_signature": "v1,b2xk v1," + base64.b64encode(digest).decode()}


def seen(cronwright, count):
    cronwright.await_runs(count=count)
    return [json.loads(line) for line in cronwright.lines("seen")]


def test_github_delivers_once_through_any_host_and_a_restart(on_each_store):
    sender, body = serve(on_each_store), '{"ref": "refs/heads/é", "id": 9007199254740993}'
    first = post(sender, body, host="hooks.example.org", origin="https://x.example", **github(body))
    [run] = seen(on_each_store, 1)
    assert run["body"] == json.loads(body)
    assert (run["event"]["source"], run["event"]["kind"]) == ("webhook", "webhook")
    assert run["event"]["spec"] is None
    assert run["event"]["headers"]["x-github-event"] == "push"
    assert "x-hub-signature-256" not in run["event"]["headers"]
    sender.server.kill()
    sender = listen(on_each_store).with_key(None)
    assert post(sender, body, **github(body)) == {"id": first["id"], "repeated": True}
    [record] = on_each_store.runs()
    assert (record["id"], record["source"], record["kind"]) == (first["id"], "webhook", "webhook")


def test_github_gives_the_same_body_under_its_default_content_type(cronwright):
    form = urlencode({"payload": '{"after": "a b+é"}'})
    post(serve(cronwright), form, content_type="application/x-www-form-urlencoded", **github(form))
    assert seen(cronwright, 1)[0]["body"] == {"after": "a b+é"}


def test_status_says_what_starts_the_flow(cronwright):
    serve(cronwright)
    assert "by webhook" in cronwright("status").stdout


def test_an_address_as_people_paste_it(cronwright):
    sender = serve(cronwright, "a+b/cdefg=", token={"secret": "hook"})
    post(sender, path="/hooks/jobs/push/?token=a+b/cdefg=")
    post(sender, path="/hooks/jobs/push?token=a%2Bb/cdefg%3D")
    post(sender, path="/hooks/jobs/push?token=ab/cdefg=", status=401)


def test_a_test_run_has_the_headers_that_a_delivery_would(cronwright):
    cronwright.run(project(), "--flow", "push", "--header", "X-GitHub-Event=push",
                   "--header", "Authorization=x")
    assert json.loads(cronwright.lines("seen")[0])["event"]["headers"] == {"x-github-event": "push"}


def test_standard_webhooks_must_be_fresh(cronwright):
    sender = serve(cronwright, STANDARD_SECRET)
    for age in (600, -600):
        post(sender, status=401, **standard("{}", age=age))
    post(sender, status=401, **standard("{}") | {"webhook_id": "msg_2"})
    first = post(sender, **standard("{}", age=60))
    assert post(sender, x_github_delivery="other", **standard("{}"))["id"] == first["id"]
    assert post(sender, **standard("{}", "msg_2"))["id"] != first["id"]


def test_a_stranger_learns_nothing_of_which_flows_there_are(cronwright):
    sender = serve(cronwright, hmac={"secret": "hook"}, maxSize=10, rate=1)
    body = "not JSON, and too long"
    replies = [post(sender, body, f"/hooks/{path}", 401, **headers)
               for path in ("jobs/push", "jobs/plain", "jobs/psuh", "other/push")
               for headers in ({}, github(body, secret="wrong"), github(body, secret=""),
                               github("{}"), standard(body), {"authorization": f"Bearer {SECRET}"})]
    assert all(reply == replies[0] for reply in replies)
    assert cronwright.runs() == []
    post(sender, **github("{}"))
    cronwright("secret", "remove", "hook", "--project", "jobs")
    assert post(sender, status=401, **github("{}", secret="")) == replies[0]


def test_a_secret_that_is_unset_or_private_is_a_problem_in_every_view(on_each_store):
    cronwright = on_each_store
    cronwright.give_key()
    api = listen(cronwright, cronwright.write(project(
        hmac={"secret": "hook"}, token={"secret": "pass"})))

    def problems():
        found = cronwright.json("status")["problems"]
        assert all((one["flow"], one["cause"]) == ("push", "no-secret") for one in found)
        assert api.get("/flows/jobs/push")["problems"] == found
        assert api.get("/flows?state=problem")["total"] == bool(found)
        return [one["message"] for one in found]
    cronwright.set_secret("hook", SECRET, "other")
    assert len(problems()) == 2
    stranger = api.with_key(new_key(cronwright, "ann", "viewer", "other"))
    assert stranger.get("/status")["problems"] == []
    cronwright.set_secret("pass", SECRET)
    assert "`cronwright secret set hook --project jobs`" in cronwright(
        "status", "--check", status=1).stdout
    cronwright.set_secret("hook", SECRET, "jobs", "--owner", "ann")
    [private] = problems()
    assert '"hook" is private to ann' in private
    cronwright("secret", "remove", "hook", "--project", "jobs")
    cronwright.set_secret("hook", SECRET)
    assert problems() == []
    post(api.with_key(SECRET), **github("{}"))

    cronwright("secret", "remove", "hook", "--project", "jobs")
    assert len(problems()) == 1
    cronwright("deploy", cronwright.write(project({"active": False})))
    assert problems() == []


def test_a_token_and_each_kind_of_body(cronwright):
    sender = serve(cronwright, "s3cr3t-t0k3n", {"workers": 1}, token={"secret": "hook"})
    post(sender, status=401, authorization="Bearer s3cr3t")
    post(sender, "a=1+2&b=%C3%A9", authorization="Bearer s3cr3t-t0k3n",
         content_type="application/x-www-form-urlencoded")
    post(sender, "${HOME} {{ 1 }}", x_gitlab_token="s3cr3t-t0k3n", content_type="text/plain")
    sender = sender.with_key("s3cr3t-t0k3n")
    post(sender.with_key(None), "[1]", "/hooks/jobs/push?token=s3cr3t-t0k3n",
         content_type="application/cloudevents+json; charset=utf-8")
    post(sender, "")
    for broken in ("{", b"\xff", "[" * 200 + "]" * 200):
        post(sender, broken, status=400)
    assert sender.raw("GET", "/hooks/jobs/push").status == 405
    assert [run["body"] for run in seen(cronwright, 4)] == [
        {"a": "1 2", "b": "é"}, "${HOME} {{ 1 }}", [1], None]
    assert "s3cr3t" not in "".join(cronwright.lines("seen"))


def test_dedupe_lets_one_of_a_race_through(on_each_store):
    sender = with_token(on_each_store, dedupe="body.order")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: post(sender, json.dumps({"order": n % 2})), range(16)))
    assert len({reply["id"] for reply in replies}) == len(on_each_store.runs()) == 2
    assert "dedupe" in post(sender, status=400)["error"]["message"]


def test_size_and_rate_are_limited(cronwright):
    sender = with_token(cronwright, maxSize="2MiB", rate=1)
    post(sender, json.dumps("x" * (2 ** 21 - 2)))
    for path in ("/hooks/jobs/push", "/hooks/no/such"):
        post(sender, json.dumps("x" * 2 ** 21), path, 413)
    replies = []
    while not replies or replies[-1].status == 202:
        replies.append(sender.raw("POST", "/hooks/jobs/push"))
    assert len(replies) >= 10
    assert (replies[-1].status, replies[-1].headers["Retry-After"]) == (429, "1")
    assert len(cronwright.runs()) == len(replies)


def test_a_paused_flow_queues_up_to_its_buffer_and_keeps_bodies_encrypted(on_each_store):
    sender = with_token(on_each_store, {"overlap": "skip"}, buffer=3, maxSize=100)
    on_each_store("pause", "push")
    post(sender, json.dumps("x" * 100), status=413)
    ids = [post(sender, f'"confidential {n}"', idempotency_key=str(n))["id"] for n in range(3)]
    post(sender, '"confidential 3"', status=503, idempotency_key="3")
    assert post(sender, idempotency_key="0")["id"] == ids[0]
    wait_until(lambda: [run["waitingFor"] for run in on_each_store.runs()]
               == ["the pause to end"] * 3)
    if not on_each_store.store.startswith("postgres"):
        for file in Path(on_each_store.store).parent.glob("state.db*"):
            assert not file.is_file() or b"confidential" not in file.read_bytes()
    sender.server.kill()
    sender = listen(on_each_store).with_key(SECRET)
    on_each_store("resume", "push")
    seen(on_each_store, 3)
    post(sender, '"confidential 3"', idempotency_key="3")
    assert [run["body"] for run in seen(on_each_store, 4)] == [
        f"confidential {n}" for n in range(4)]


def test_it_keeps_its_source_beside_a_schedule_that_is_added(cronwright):
    sender = with_token(cronwright, arguments={"via": "hook"})
    cronwright("pause", "push")
    post(sender, '"early"')
    file = json.loads(project(token={"secret": "hook"}))
    flow = file["flows"][0]
    flow["sources"] = [flow.pop("source"), {"settings": {"schedule": "0 0 29 2 *"}}]
    cronwright("deploy", cronwright.write(json.dumps(file)))
    cronwright("resume", "push")
    [first] = cronwright.await_runs()
    cronwright("trigger", "push", "--wait")
    cronwright("retry", first["id"], "--wait")
    assert [(run["event"]["source"], run["body"]) for run in seen(cronwright, 3)] == [
        ("webhook", "early"), ("", None), ("webhook", "early")]


def test_deliveries_wait_for_a_flow_that_a_reload_has_dropped(cronwright):
    sender = with_token(cronwright)
    cronwright.write("flows: [{name: plain, run: 'true'}]")
    wait_until(lambda: "push" not in cronwright("status", status=None).stdout)
    post(sender, '"meanwhile"')
    cronwright.write(project(token={"secret": "hook"}))
    assert seen(cronwright, 1)[0]["body"] == "meanwhile"
    cronwright("undeploy", "jobs")
    post(sender, status=401)


@pytest.mark.parametrize("flow, message", [
    ("source: {type: webhook}", "needs hmac or token"),
    ("source: {type: webhook, settings: {token: hunter2}}", "must be a map"),
    ("source: {type: webhook, settings: {hmac: {}}}", 'needs "secret"'),
    ("source: {type: webhok}", 'did you mean "webhook"'),
    ("source: {type: webhook, settings: {hmac: {secret: a}, dedupe: bdy.id}}", "bdy"),
    ("source: {type: webhook, settings: {hmac: {secret: a}, maxSize: 1GB}}", "at most 25MiB"),
    ("source: {type: webhook, settings: {hmac: {secret: a}, schedule: '@daily'}}", "schedule"),
    ("sources: [&a {type: webhook, settings: {hmac: {secret: a}}}, *a]", "at most one webhook"),
    ("after: a/b, source: {type: webhook, settings: {hmac: {secret: a}}}", "holds only ticks")])
def test_mistakes_fail_at_load(cronwright, flow, message):
    file = cronwright.write(f"flows: [{{name: job, run: 'true', {flow}}}]")
    assert message in cronwright("check", file, status=2).stderr


def test_it_is_no_schedule(cronwright):
    file = cronwright.write(project())
    assert "At each POST to /hooks/jobs/push" in cronwright("check", file).stdout
    assert "midnight" not in cronwright("deploy", file, "--dry-run").stdout
    cronwright("run", file, "--flow", "push", "--data", "[1]")
    run = json.loads(cronwright.lines("seen")[0])
    assert (run["body"], run["event"]["headers"]) == ([1], {})
