"""Who may call the API, from where, and how much."""
import contextlib
import http.client
import json
import os
import pty
import re
import socket
import ssl
import subprocess
import time
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import quote

import pytest

from api_client import Client, listen, new_key
from program import BINARY, wait_until
from servers import HOST, make_certificate

MARKER = """
    flows:
      - {name: mark, schedule: "@yearly", run: touch marker}
      - {name: beat, schedule: "@every 1s", process: [type: log]}
    """
TRIGGER = "/api/v1/flows/jobs/mark/trigger"


@pytest.fixture
def api(cronwright):
    return listen(cronwright, cronwright.write(MARKER))


def all_routes(api, **names):
    for template, methods in api.description()["paths"].items():
        path = re.sub(r"\{(\w+)\}", lambda match: names.get(match[1], "x"), template)
        yield from ((method.upper(), path, route) for method, route in methods.items())


def link_token(cronwright):
    return cronwright("ui").stdout.strip().partition("/#token=")[2]


def test_every_route_needs_a_key(api, cronwright):
    wrong = api.key[:-1] + ("0" if api.key[-1] != "0" else "1")
    for key in (None, wrong, "cws_" + "0" * 40, "cwl_" + "0" * 40):
        for method, path, _ in all_routes(api, project="jobs", flow="mark"):
            reply = api.with_key(key).raw(method, path, None if method == "GET" else {})
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), path
    assert not cronwright.runs("mark")
    for path in ("/healthz", "/readyz", "/", "/main.js", "/main.css", "/icon.svg", "/runs/x"):
        reply = api.with_key(None).raw("GET", path)
        assert reply.status == 200 and reply.text
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


def test_other_hosts_and_origins_are_refused(api, cronwright):
    here = f"{HOST}:{api.port}"
    for headers in [{"host": "other.invalid"},
                    {"host": "other.invalid", "origin": "http://other.invalid"},
                    {"host": "localhost.other.invalid"}, {"host": f"{HOST}.other.invalid"},
                    {"host": ""}, {"origin": "null"}, {"origin": f"http://{HOST}:1"},
                    {"origin": f"http://{here}.other.invalid"},
                    {"origin": "http://other.invalid", "content_type": "text/plain"}]:
        for method, path, body in [("POST", TRIGGER, "{}"), ("POST", TRIGGER, None),
                                   ("OPTIONS", TRIGGER, None), ("GET", "/", None),
                                   ("GET", "/metrics", None)]:
            reply = api.raw(method, path, body, **headers)
            assert reply.status == 403, headers
            assert "Access-Control-Allow-Origin" not in reply.headers
    assert api.raw("POST", TRIGGER, "{}", content_type="text/plain").status == 415
    reply = api.raw("GET", TRIGGER)
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    assert not cronwright.runs("mark")

    assert api.raw("GET", "/readyz", host="other.invalid").status == 200
    assert api.raw("GET", "/", host=f"LOCALHOST:{api.port}").status == 200
    assert api.raw("POST", TRIGGER, {}, origin=f"http://{here}").status == 200
    wait_until((cronwright.folder / "marker").exists)


def test_a_further_host_name(cronwright):
    api = listen(cronwright, "--allow-host", "Cron.invalid")
    assert api.raw("GET", "/", host="cron.invalid", origin="https://cron.invalid").status == 200
    assert api.raw("GET", "/", host="a.cron.invalid").status == 403


def test_a_viewer_changes_nothing_and_sees_only_their_projects(api, cronwright):
    cronwright("deploy", cronwright.write("flows: [{name: hush, schedule: '@daily', run: pwd}]",
                                          "private.yaml"))
    hidden = api.post("/flows/private/hush/trigger")["id"]
    run = api.finished(api.post("/flows/jobs/mark/trigger"))["id"]
    viewer = api.with_key(new_key(cronwright, "watcher", "viewer", "jobs"))
    audit = api.get("/audit")
    values = {"from": "2000-01-01", "to": "now", "files": {"a.yaml": "flows: []"}, "role": "admin",
              "ifVersion": 1, "items": []}
    for method, path, route in all_routes(api, project="jobs", flow="mark", run=run, user="root"):
        if method == "GET" or route["operationId"] in (
                "signIn", "signOut", "previewSchedule", "simulateProject", "revokeKey",
                "createSignInLink"):
            continue
        content = route.get("requestBody", {}).get("content", {}).get("application/json", {})
        body = {name: values.get(name, "root")
                for name in content.get("schema", {}).get("required", [])}
        assert viewer.raw(method, path, body or None).status == 403, path
    assert api.get("/audit") == audit

    for path in ("/flows", "/runs", "/status", "/projects", "/timeline?to=2d"):
        assert "hush" not in (text := json.dumps(viewer.get(path))) and "private\"" not in text
    for path in ("/flows/private/hush", "/flows/private/hush/definition", "/projects/private",
                 f"/runs/{hidden}", f"/runs/{hidden}/log", f"/runs/{hidden}/events"):
        viewer.get(path, status=404)
    assert viewer.get("/flows/jobs/mark/definition")["source"] is None
    assert viewer.raw("GET", "/metrics").status == 403


def test_only_admins_see_the_source_that_a_rejection_quotes(api, cronwright):
    viewer = api.with_key(new_key(cronwright, "watcher", "viewer"))
    cronwright.write("flows: [{name: a, schedul: '@daily', run: login hunter2}]")
    assert "hunter2" in wait_until(lambda: api.get("/projects/jobs")["problem"])
    for path in ("/status", "/projects", "/projects/jobs"):
        assert "schedul" in (text := json.dumps(viewer.get(path))) and "hunter2" not in text


def test_a_link_works_once_on_any_replica(on_each_store):
    first = listen(on_each_store, on_each_store.write(MARKER))
    second = listen(on_each_store)
    assert "#token" not in first.server.errors()
    token = link_token(on_each_store)
    first.with_key(token).get("/flows", status=401)
    session = second.with_key(token).post("/session")["token"]
    assert "been used" in first.with_key(token).post("/session", status=401)
    assert first.with_key(session).get("/session")["roles"] == {"*": "admin"}
    first.with_key(session).post("/session", status=400)
    on_each_store("ui", "--sign-out-all")
    first.with_key(session).get("/flows", status=401)


def test_links_and_sessions_expire_and_are_stored_hashed(cronwright):
    clock = cronwright.fake_clock()
    api = listen(cronwright)
    link, session = link_token(cronwright), api.post("/session")["token"]
    stored = b"".join(path.read_bytes() for path in Path(cronwright.store).parent.glob("state.db*")
                      if path.is_file())
    assert link.encode() not in stored and session.encode() not in stored
    clock.step(301)
    api.with_key(link).post("/session", status=401)
    api.with_key(session).get("/flows")
    clock.step(7 * 86400)
    api.with_key(session).get("/flows", status=401)


def test_a_session_and_its_stream_end_with_their_key(api, cronwright):
    signed_out, session = (api.with_key(api.post("/session")["token"]) for _ in range(2))
    signed_out("DELETE", "/session")
    signed_out.get("/flows", status=401)
    events = session.events("/events")
    next(events)
    api("DELETE", "/keys/" + api.get("/keys")["items"][0]["id"])
    assert list(events)[-1][1]["error"]["code"] == "unauthenticated"
    assert "revoked" in session.get("/flows", status=401)


def test_a_terminal_gets_a_link(cronwright):
    ours, theirs = pty.openpty()
    with subprocess.Popen([BINARY, "serve", "--listen", f"{HOST}:0"], env=cronwright.env,
                          stdin=theirs, stdout=theirs, stderr=theirs) as server:
        os.close(theirs)
        try:
            with open(ours, closefd=False) as terminal:
                line = next(line for line in terminal if "#token=" in line)
            url, token = re.search(r"(http:\S+)/#token=(\w+)", line).groups()
            assert Client(url, token).raw("POST", "/api/v1/session").status == 200
        finally:
            server.kill()
            os.close(ours)


def test_no_reply_holds_a_secret(cronwright):
    secret, written = 'sE"cr\\et &/\nsecond-line', "written-password"
    cronwright("secret", "set", "token", "--project", "jobs", input=secret)
    api = listen(cronwright, cronwright.write(f"""
        connectors:
          - name: api
            type: http-client
            settings: {{baseURL: "http://{HOST}:1", auth: {{type: bearer, token: {written}}}}}
        flows:
          - name: leak
            process:
              - {{type: log, settings: {{message: 'secret("token") + " {written}"'}}}}
              - run: {{command: 'echo "$T"', env: {{T: 'secret("token")'}}}}
              - {{type: log, settings: {{message: 'string(int(secret("token")))'}}}}
        """))
    run = api.finished(api.post("/flows/jobs/leak/trigger"))
    assert run["status"] == "failed"
    replies = "".join(api.raw(method, path).text for method, path, route in all_routes(
        api, project="jobs", flow="leak", run=run["id"])
        if method == "GET" and route["operationId"] != "followChanges")
    assert "echo" in replies and "***" in replies
    for form in (json.dumps(secret)[1:9], quote(secret)[:12], "second-line", written, api.key):
        assert form not in replies


@pytest.mark.parametrize("project, body, words", [
    ("p", {"files": {"../a.yaml": ""}}, "no path within"),
    ("p", {"files": {"/a.yaml": ""}}, "no path within"),
    ("p", {"files": {".env": "A=1"}}, "in the clear"),
    ("p", {"files": {"a.yaml": ""}, "directory": "here"}, "absolute"),
    ("%2e%2e", {"files": {"a.yaml": ""}}, "name"),
    ("..%2fp", {"files": {"a.yaml": ""}}, "name"),
    ("p", {"files": {"a.yaml": "{service: {name: jobs}, flows: [{name: x, run: pwd}]}"},
           "replace": True}, 'not "p"'),
    ("p", {"files": {"a.yaml": "{resources: {templates: [{resource: ../../jobs.yaml, as: t}]}, "
                               "flows: [{name: x, run: pwd}]}"}}, "error"),
])
def test_a_deployment_stays_within_its_project(api, cronwright, project, body, words):
    assert words in api("PUT", f"/projects/{project}", body, 400)
    assert [one["name"] for one in api.get("/projects")["items"]] == ["jobs"]
    assert not Path(cronwright.store + "-projects").exists()


def test_limits_on_size(api):
    large = {"body": "x" * 2**20}
    assert "at most" in api("POST", TRIGGER[7:], large, 413)
    chunks = iter([json.dumps(large).encode()])
    assert api.raw("POST", TRIGGER, chunks, content_type="application/json").status == 413
    reply = api.raw("GET", "/", x_padding="x" * 20_000)
    assert reply.status == 431 and "16 KiB" in reply.text
    # Neither waits for the body that was announced.
    assert api.with_key(None).raw("POST", TRIGGER, content_length="1000").status == 401
    assert api.raw("POST", TRIGGER, content_length=str(2**40),
                   content_type="application/json").status == 413


def test_pipelining_head_and_expect(api, cronwright):
    def head(line, *headers):
        return "\r\n".join([f"{line} HTTP/1.1", f"Host: {HOST}", f"Authorization: Bearer {api.key}",
                            "Content-Type: application/json", *headers, "", ""]).encode()

    def read_head():
        status = int(replies.readline().split()[1])
        return status, http.client.parse_headers(replies)

    with (socket.create_connection((HOST, api.port), timeout=60) as connection,
          connection.makefile("rb") as replies):
        connection.sendall(head("HEAD /healthz") + head("GET /healthz")
                           + head(f"POST {TRIGGER}", "Expect: 100-continue", "Content-Length: 2"))
        for status, headers in read_head(), read_head():
            assert (status, headers["Content-Length"]) == (200, "3")
            assert abs(parsedate_to_datetime(headers["Date"]).timestamp() - time.time()) < 600
        assert replies.read(3) == b"ok\n" and read_head()[0] == 100
        connection.sendall(b"{}\r\n" + head("HEAD /healthz")
                           + head(f"POST {TRIGGER}", "Transfer-Encoding: gzip"))
        status, headers = read_head()
        assert status == 200 and json.loads(replies.read(int(headers["Content-Length"])))["id"]
        assert read_head()[0] == 200
        status, headers = read_head()
        assert (status, headers["Connection"]) == (400, "close")
    assert len(cronwright.runs("mark")) == 1


def test_slow_clients_are_limited_and_dropped_while_ticks_go_on(api, cronwright):
    def is_closed(connection):
        with contextlib.suppress(ConnectionError):
            while connection.recv(4096):
                pass
        return True

    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection((HOST, api.port), timeout=60))
                for _ in range(256)]
        for connection in idle[:200]:
            connection.sendall(b"GET / HTTP/1.1\r\n")
        with pytest.raises(ConnectionError):
            api.raw("GET", "/healthz")
        cronwright.await_runs("beat", count=len(cronwright.runs("beat")) + 2)
        assert all(map(is_closed, idle))
    assert api.raw("GET", "/healthz").status == 200


def test_tls(cronwright):
    certificate, key = make_certificate(cronwright.folder)
    api = listen(cronwright, "--tls-cert", certificate, "--tls-key", key)
    assert cronwright("ui").stdout.startswith(f"https://{HOST}:{api.port}/#token=")
    with pytest.raises(ConnectionError):
        api.raw("GET", "/healthz")
    api.tls = ssl.create_default_context(cafile=certificate)
    assert api.get("/session")["name"] == "root"


@pytest.mark.parametrize("arguments, words", [
    (["--listen", "8418"], "HOST:PORT"), (["--listen", ":8418"], "HOST:PORT"),
    (["--listen", f"{HOST}:70000"], "HOST:PORT"), (["--tls-cert", "a.pem"], "go together"),
    (["--tls-cert", "a.pem", "--tls-key", "b.pem"], "a.pem"), (["--allow-host", "*"], "one name")])
def test_bad_options_are_refused_before_anything_is_stored(cronwright, arguments, words):
    assert words in cronwright("serve", *arguments, status=2).stderr
    assert not Path(cronwright.store).exists()


def test_a_chosen_port_must_be_free(api, cronwright):
    result = cronwright("serve", "--listen", f"{HOST}:{api.port}", status=1)
    assert "in use" in result.stderr and "--listen" in result.stderr


def test_the_default_is_loopback_and_a_second_server_does_without_it(cronwright):
    first = cronwright.serve(listen=None)
    wait_until(lambda: f"{HOST}:8418" in first.errors())
    second = cronwright.serve(cronwright.write(MARKER), listen=None)
    assert f"warning: cannot listen on {HOST}:8418" in second.errors()
    first.stop()
    cronwright.await_runs("beat")
    assert "no server" in cronwright("ui", status=1).stderr
