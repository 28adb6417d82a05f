"""The `rest` blocks and the `http-client` connector, against servers on loopback."""
import base64
import email.utils
import gzip
import json
import os
import socket
import ssl
import subprocess
import threading
import time

import pytest

import http_calls
from flows import block, each_at_once, run_flow, set_var
from http_calls import rest
from http_server import Last, answer
from program import ROOT
from servers import HOST, make_certificate, spare_port

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
LARGE = [f"row {number}" for number in range(60000)]

serve, call = http_calls.serve, http_calls.call


def dynamic(**settings):
    return block("rest-dynamic", connector="api", **{"path": "'/v1'", **settings})


def basic(credentials):
    return "Basic " + base64.b64encode(credentials.encode()).decode()


def dribble(request):
    request.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in CHUNKED + b"1\r\n[\r\n2\r\n1]\r\n0\r\n\r":
        request.connection.send(bytes([byte]))
        time.sleep(0.002)
    return b"\n"


def test_a_request_is_put_together(serve, call):
    server = serve(answer({"id": 7}, 201, Link="a", link="b"))
    result = call(server.url + "/v1/?key=k",
                  rest(method="post", path="a b/%41?x=1", body="{'n': 1}", headersVar="headers",
                       query={"q": "'a&b=é'", "n": "2.0", "absent": "null"},
                       headers={"x-both": "'block'"}),
                  headers={"X-Both": "connector", "X-Own": "1"})
    assert result.body == {"id": 7}
    assert result.vars == {"statusCode": 201, "headers": {
        "content-length": "9", "content-type": "application/json", "link": "a, b"}}
    [request] = server.requests
    assert (request.method, request.body) == ("POST", b'{"n":1}')
    assert request.target == "/v1/a%20b/%41?key=k&x=1&q=a%26b%3D%C3%A9&n=2"
    assert request.headers.get_all("X-Both") == ["block"] and request.headers["X-Own"] == "1"
    assert request.headers["Content-Type"] == "application/json"


ANSWERS = {
    "empty": (answer(), None),
    "text": (answer(b"hi", Content_Type="text/x"), {"contentType": "text/x", "rawData": "hi"}),
    "byte order mark": (answer(b"\xef\xbb\xbf[1]"), [1]),
    "chunked": (CHUNKED + b"1;x=y\r\n[\r\n2\r\n1]\r\n0\r\nTrailer: 1\r\n\r\n", [1]),
    "a byte at a time": (dribble, [1]),
    "until the close": (Last(b"HTTP/1.0 200 OK\r\n\r\n[1]"), [1]),
    "interim": (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\n\r\n" + answer([1]), [1]),
    "no content": (b"HTTP/1.1 204 No Content\r\n\r\n", None),
    "not modified": (answer(status=304, **{"Content-Length": 99}), None),
    "gzip": (answer(gzip.compress(b"[1") + gzip.compress(b"]"), Content_Encoding="gzip"), [1]),
    "x-gzip": (answer(gzip.compress(b"[1]"), Content_Encoding="x-gzip"), [1]),
    "large": (answer(LARGE), LARGE),
    "large gzip": (answer(gzip.compress(json.dumps(LARGE).encode()), Content_Encoding="gzip"),
                   LARGE),
}

BAD_ANSWERS = {
    "status": (answer(b"no\nsuch", 404), "status 404: no such"),
    "not HTTP": (Last(b"SSH-2.0-x\r\n\r\n"), "not valid HTTP"),
    "nothing": (Last(), "without an answer"),
    "cut short": (Last(answer([1, 2])[:-2]), "before the end"),
    "cut short in its headers": (Last(OK), "before the end"),
    "cut short in chunks": (Last(CHUNKED + b"1\r\n1\r\n"), "before the end"),
    "large": (answer(b" " * 1001), "larger than 1000 bytes"),
    "large in chunks": (CHUNKED + b"1\r\n \r\n" * 1001, "larger than 1000 bytes"),
    "large until the close": (Last(OK + b"\r\n" + b" " * 1001), "larger than 1000 bytes"),
    "large unzipped": (answer(gzip.compress(b" " * 1001), Content_Encoding="gzip"), "larger"),
    "bad gzip": (answer(gzip.compress(b"[1]")[:-9], Content_Encoding="gzip"), "not valid gzip"),
    "endless headers": (OK + b"A: b\r\n" * 50000, "not valid HTTP"),
    "redirect loop": (answer(status=302, Location="/x"), "more than 10 redirects"),
    "redirect out of HTTP": (answer(status=302, Location="file:///x"), "does not start with http"),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_becomes_the_body_and_leaves_the_client_usable(serve, call, name):
    reply, body = ANSWERS[name]
    server = serve(reply)
    assert call(server.url, rest(), rest()).body == body
    assert server.connections == (2 if isinstance(reply, Last) else 1)


@pytest.mark.parametrize("name", BAD_ANSWERS)
def test_a_bad_answer_fails_and_names_the_request(serve, call, name):
    reply, words = BAD_ANSWERS[name]
    server = serve(reply)
    base = server.url.replace("//", "//me:hush@")
    failure = call(base, rest(path="/x"), maxResponseBytes=1000).failure
    assert f"GET {server.url}/x: " in failure and words in failure and "hush" not in failure


def test_head_has_no_body_whatever_its_length(serve, call):
    server = serve(answer(**{"Content-Length": 10**9}))
    assert call(server.url, rest(method="HEAD"), rest(method="HEAD")).body is None


def test_headers_that_follow_from_settings(serve, call):
    server = serve()
    call(server.url, rest(), rest(headers={"Range": "'bytes=5-'"}),
         pool={"disableKeepAlives": True}).body
    assert [(request.headers["Accept-Encoding"], request.headers["Connection"])
            for request in server.requests] == [("gzip", "close"), ("identity", "close")]


def test_an_error_status_may_be_accepted(serve, call):
    result = call(serve(answer([1], 500)).url, rest(failOnError=False, statusVar="code"))
    assert result.message == {"body": [1], "vars": {"code": 500}}


@pytest.mark.parametrize("secure", [False, True])
def test_a_large_raw_body_passes_through_unchanged(serve, call, tmp_path, secure):
    content = os.urandom(8_000_000)
    server = serve(answer(content, Content_Type="image/png"), answer(),
                   certificate=make_certificate(tmp_path) if secure else None)
    assert call(server.url, rest(), rest(method="PUT", body="body"), maxResponseBytes="8MB",
                caFile="certificate.pem").body is None
    assert server.requests[1].body == content
    assert server.requests[1].headers["Content-Type"] == "image/png"


def test_no_server_and_no_answer(serve, call):
    assert "Connection refused" in call(f"http://127.0.0.1:{spare_port()}").failure
    assert "timed out after 100ms" in call(serve(b"").url, timeout="100ms").failure
    assert "timed out after 50ms" in call(serve(b"").url, rest(timeout="50ms")).failure


def test_a_whole_url_needs_no_connector(serve, cronwright):
    server = serve(answer([1]))
    url = f"'HTTP://me:a%40b@LocalHost:{server.port}/a b?c[]=1#d'"
    assert run_flow(cronwright, block("rest", url=url)).body == [1]
    assert server.requests[0].target == "/a%20b?c%5B%5D=1"
    assert server.requests[0].headers["Authorization"] == basic("me:a@b")


@pytest.mark.parametrize("refused, words", [
    (rest(headers={"A": r"'a\r\nB: b'"}), "line break"),
    (dynamic(headers=r"{'A: a\r\nB': 'b'}"), "header's name"),
    (dynamic(headers="{'content-length': 0}"), "cannot be set"),
    (dynamic(headers="{'host': 'other'}"), "cannot set Host"),
    (dynamic(method="'GET /other'"), "not a method"),
    (dynamic(method="'delete'", allowMethods=["get"]), "allowMethods"),
    (dynamic(path="'/v1x'", pathPrefix="/v1"), "pathPrefix"),
    (dynamic(path="'/v1/%2e%2E/x'", pathPrefix="/v1"), "holds `..`"),
    (dynamic(path="'//127.0.0.1/x'"), "names a host"),
    (rest(url="'http://127.0.0.1:1/'"), "the connector's origin"),
])
def test_data_cannot_reshape_a_request(serve, call, refused, words):
    server = serve()
    assert words in call(server.url, refused).failure
    assert not server.requests


def test_a_computed_request(serve, call):
    server = serve()
    computed = dynamic(method="'put'", path=r"'v1/a\r\n#b'", query="{'n': 1}", headers="{'A': 2}",
                       pathPrefix="/v1/", allowMethods=["PUT"])
    assert call(server.url, computed).body is None
    [request] = server.requests
    assert (request.method, request.target) == ("PUT", "/v1/a%0D%0A%23b?n=1")
    assert request.headers["A"] == "2"


@pytest.mark.parametrize("settings, words", [
    ({"baseURL": "example.com"}, "http://"),
    ({"baseURL": "http://127.0.0.1", "auth": {"type": "bearer"}}, "needs `token`"),
    ({"auth": {"type": "bearer", "token": "t"}}, "need a `baseURL`"),
])
def test_a_bad_connector_fails_at_load(cronwright, settings, words):
    connector = {"name": "api", "type": "http-client", "settings": settings}
    assert words in run_flow(cronwright, connectors=[connector]).load_error


@pytest.mark.parametrize("auth, header", [
    ({"type": "bearer", "token": "t0ken"}, "Bearer t0ken"),
    ({"type": "basic", "username": "me", "password": "pä:ss"}, basic("me:pä:ss")),
])
def test_credentials_follow_a_redirect_only_within_the_origin(serve, call, auth, header):
    other = serve(answer(status=303, Location="/last"), answer([1]))
    first = serve(answer(status=308, Location="../b"), answer(status=307, Location=other.url))
    result = call(first.url, rest(method="POST", path="/a/a", body="'x'", headers={"B": "'b'"}),
                  auth=auth, headers={"A": "a"})
    assert result.body == [1]
    assert [(r.method, r.target, r.body, r.headers["Authorization"], r.headers["A"], r.headers["B"])
            for r in first.requests + other.requests] == [
        ("POST", "/a/a", b"x", header, "a", "b"), ("POST", "/b", b"x", header, "a", "b"),
        ("POST", "/", b"x", None, None, None), ("GET", "/last", b"", None, None, None)]


def oauth(tokens):
    return {"type": "oauth2", "tokenURL": tokens.url, "clientID": "me", "clientSecret": "s&cret",
            "scopes": ["a", "b"]}


def test_many_requests_share_one_token(serve, call):
    tokens, api = serve(answer({"access_token": "one", "expires_in": "600"})), serve()
    assert call(api.url, each_at_once(20, rest()), rest(), auth=oauth(tokens)).status == 0
    [request] = tokens.requests
    assert request.body == b"grant_type=client_credentials&scope=a%20b"
    assert request.headers["Authorization"] == basic("me:s%26cret")
    assert [request.headers["Authorization"] for request in api.requests] == ["Bearer one"] * 21


def test_a_token_is_renewed_when_nearly_expired_or_refused(serve, call):
    tokens = serve(*(answer({"access_token": name, "expires_in": seconds})
                     for name, seconds in (("brief", 20), ("revoked", 600), ("good", 600))))
    api = serve(answer(), answer(status=401), answer())
    assert call(api.url, rest(), rest(), rest(), auth=oauth(tokens)).status == 0
    assert [request.headers["Authorization"].split()[1] for request in api.requests] == [
        "brief", "revoked", "good", "good"]
    failure = call(api.url, auth=oauth(serve(answer(b"invalid_client", 401)))).failure
    assert "cannot get a token" in failure and "invalid_client" in failure


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(serve, call, as_date):
    times = []

    def refuse(_):
        times.append(time.time())
        date = email.utils.formatdate(times[0] + 2, usegmt=True)
        return answer(status=429, Retry_After=date if as_date else 1)

    assert call(serve(refuse, lambda _: answer(time.time())).url).body >= times[0] + 1


def test_status_429_is_tried_only_so_often(serve, call):
    server = serve(answer(status=429, Retry_After=3600))
    assert "status 429" in call(server.url, retry={"maxAttempts": 4, "maxBackoff": "1ms"}).failure
    assert len(server.requests) == 4


def test_the_cache_keeps_successful_gets(serve, call):
    server = serve(answer(status=500), answer())
    paths = [rest(path=path, failOnError=False) for path in "aaabacba"]
    others = [rest(path="a", headers={"A": "1"}), rest(path="a", method="POST")]
    assert call(server.url, *paths, *others, cache={"enabled": True, "maxEntries": 2}).status == 0
    assert "".join(request.target[1] for request in server.requests) == "aabcaaa"
    brief = serve()
    call(brief.url, rest(), block("sleep", duration="60ms"), rest(),
         cache={"enabled": True, "ttl": "50ms"})
    assert len(brief.requests) == 2


@pytest.mark.parametrize("secure", [False, True])
def test_a_connection_closed_while_idle_fails_nothing(serve, call, tmp_path, secure):
    def answer_and_close(request):
        request.connection.sendall(answer())
        request.connection.shutdown(socket.SHUT_RDWR)
        (tmp_path / "closed").touch()
        return Last()

    server = serve(answer_and_close, answer([2]),
                   certificate=make_certificate(tmp_path) if secure else None)
    wait = block("shell", command="until [ -e closed ]; do sleep 0.01; done")
    post = rest(method="POST")
    assert call(server.url, post, wait, post, caFile="certificate.pem").body == [2]
    assert len(server.requests) == 2


@pytest.mark.parametrize("method, status, sent", [("POST", 1, 2), ("GET", 0, 3)])
def test_only_an_idempotent_request_is_repeated_after_silence(serve, call, method, status, sent):
    server = serve(answer(), Last(), answer())
    assert call(server.url, rest(), rest(method=method)).status == status
    assert len(server.requests) == sent


def test_a_failure_says_whether_a_post_may_have_taken_effect(serve, call):
    server = serve(Last())
    assert "may have taken effect" in call(server.url, rest(method="POST")).failure
    assert "effect" not in call(server.url, rest()).failure
    server = serve(answer(status=303, Location="/done"), Last())
    assert "may have taken effect" in call(server.url, rest(method="POST")).failure
    assert "effect" not in call(f"http://{HOST}:{spare_port()}", rest(method="POST")).failure


def test_the_pool_grows_while_requests_are_slow(serve, call):
    everyone = threading.Barrier(300, timeout=60)
    server = serve(lambda _: answer(everyone.wait()))
    assert call(server.url, each_at_once(300, rest()), timeout="60s").status == 0


@pytest.mark.parametrize("limit, most", [
    ({"pool": {"maxConnsPerHost": 5}}, 5), ({"prefix": ["prlimit", "--nofile=60"]}, 60)])
def test_requests_wait_for_a_connection(serve, call, limit, most):
    server = serve(lambda _: time.sleep(0.05) or answer())
    result = call(server.url, each_at_once(200, rest(method="POST")), **limit)
    assert result.status == 0, result.err
    assert len(server.requests) == 200 and server.connections <= most


def test_certificates_are_verified(serve, call, tmp_path):
    certificate = make_certificate(tmp_path)
    server = serve(answer([1]), certificate=certificate)
    assert "not trusted: self-signed" in call(server.url).failure
    misnamed = server.url.replace("127.0.0.1", "localhost")
    assert "hostname mismatch" in call(misnamed, caFile="certificate.pem").failure
    assert "absent.pem: No such file" in call(server.url, caFile="absent.pem").failure
    assert not server.requests
    assert call(server.url, rest(), rest(), caFile="certificate.pem").body == [1]
    assert server.connections == 1
    assert call(server.url, environment={"SSL_CERT_FILE": str(certificate[0])}).body == [1]


def test_a_certificate_may_be_trusted_without_its_issuer(serve, call, tmp_path):
    (tmp_path / "issuer").mkdir()
    issuer, issuer_key = make_certificate(tmp_path / "issuer")
    certificate, key = make_certificate(tmp_path)
    subprocess.run(["openssl", "req", "-x509", "-key", key, "-subj", "/CN=issued", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-CA", issuer, "-CAkey", issuer_key,
                    "-out", certificate], check=True, capture_output=True)
    server = serve(answer([1]), certificate=(certificate, key))
    assert call(server.url, caFile="certificate.pem").body == [1]


def test_a_redirect_cannot_drop_encryption(serve, call, tmp_path):
    plain = serve()
    secure = serve(answer(status=307, Location=plain.url), certificate=make_certificate(tmp_path))
    assert "not encrypted" in call(secure.url, caFile="certificate.pem").failure
    assert not plain.requests


def through(proxy):
    """The proxy answers for `service.invalid` by itself, so that name is never looked up."""
    url = proxy.url.replace("//", "//me:pw@")
    return {"http_proxy": url, "https_proxy": url, "no_proxy": ""}


def test_a_proxy_gets_all_but_loopback(serve, call):
    proxy = serve(answer("proxy"))
    assert call("http://service.invalid/a", environment=through(proxy)).body == "proxy"
    assert call(serve(answer("direct")).url, environment=through(proxy)).body == "direct"
    [request] = proxy.requests
    assert request.target == "http://service.invalid/a"
    assert request.headers["Proxy-Authorization"] == basic("me:pw")


def test_tls_goes_through_a_tunnel(serve, call, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(tmp_path, "DNS:service.invalid"))

    def tunnel(request):
        request.connection.sendall(OK + b"\r\n")
        with context.wrap_socket(request.connection.dup(), server_side=True) as inner:
            inner.sendall(answer(inner.recv(4096).decode()))
        return Last()

    proxy = serve(tunnel, answer(status=407))
    options = {"environment": through(proxy), "caFile": "certificate.pem"}
    seen = call("https://service.invalid/a", **options).body
    assert seen.startswith("GET /a HTTP/1.1\r\nHost: service.invalid\r\n") and "Proxy" not in seen
    assert proxy.requests[0].target == "service.invalid:443"
    assert "tunnel with status 407" in call("https://service.invalid", **options).failure


def test_a_dry_run_sends_nothing(serve, call):
    server = serve()
    result = call(server.url, set_var("n", "1"), rest(method="POST", body="vars"),
                  arguments=["--dry-run"])
    assert f'POST {server.url}/ {{"n":1}}' in result.out and not server.requests


def test_the_poll_and_branch_example(serve, cronwright):
    orders = [{"id": 1, "total": 20}, {"id": 2, "total": 5000}, {"id": 3, "total": 30}]

    def shop_answer(request):
        if request.method == "GET":
            after = int(request.target.partition("after=")[2])
            return answer([order for order in orders if order["id"] > after])
        return answer(b"out of stock", 409) if "/3/" in request.target else answer()

    shop, chat = serve(shop_answer), serve()
    environment = {"SHOP_URL": shop.url, "WEBHOOK_URL": chat.url}
    cronwright("secret", "set", "shop-token", "--project", "orders", input="t0ken")
    for _ in range(2):
        cronwright("run", ROOT / "examples/poll-and-branch.yaml", "--commit", env=environment)
    assert [request.target for request in shop.requests] == [
        "/orders?after=0", "/orders/1/ship", "/orders/2/review", "/orders/3/ship",
        "/orders?after=3"]
    assert shop.requests[0].headers["Authorization"] == "Bearer t0ken"
    [alert] = (json.loads(request.body)["text"] for request in chat.requests)
    assert "Order 3" in alert and "status 409: out of stock" in alert


@pytest.mark.parametrize("sample", ["weather.yaml", "runtime-services.yaml"])
def test_octo_samples_are_valid(cronwright, corpus, sample):
    cronwright("check", corpus / "samples/octo" / sample)
