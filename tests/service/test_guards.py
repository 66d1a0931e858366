"""What the service refuses."""

import asyncio
import socket

import httpx
import pytest
from processes import until
from starlette.responses import Response

from q3dist.errors import InputError
from q3dist.service.addresses import is_loopback
from q3dist.service.guards import Guards
from q3dist.service.settings import read_settings

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def status(method="GET", path="/v1/x", headers=None, mounted_at="", **settings):
    """The answer of the guards alone. No port is opened."""
    guarded = Guards(Response(), read_settings(**settings), public=["/", "/static/{name}"])
    request = httpx.Request(method, f"http://127.0.0.1:8000{path}", headers=headers)
    transport = httpx.ASGITransport(guarded, root_path=mounted_at)
    return asyncio.run(transport.handle_async_request(request)).status_code


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1", "[::1]:8000"])
def test_this_machines_names_pass(host):
    assert status(headers={"Host": host}) == 200


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.test", "[", ""])
def test_a_name_rebound_to_loopback_is_refused(host):
    assert status(headers={"Host": host}) == 403
    assert status(path="/", headers={"Host": host}) == 403


def test_a_public_service_answers_to_its_listed_names_or_else_to_any():
    public = {"host": "0.0.0.0", "token": TOKEN, "headers": {"Host": "q3.test"} | BEARER}
    assert status(**public) == 200
    assert status(**public, allowed_hosts="a.test, Q3.test") == 200
    assert status(**public, allowed_hosts="a.test") == 403
    assert status(**public, allowed_hosts="a.test", path="/healthz") == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "empty"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_sites_page_cannot_call_the_api(headers):
    assert [status(method, headers=headers) for method in ("GET", "POST", "DELETE")] == [403] * 3


def test_the_own_page_and_a_shared_link_pass():
    own = {"Origin": "http://127.0.0.1:8000", "Sec-Fetch-Site": "same-origin"}
    assert status("POST", headers=own) == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert status(path="/?items=20", headers=link) == 200


def test_the_token_guards_all_but_the_page():
    assert status(token=TOKEN) == 401
    assert status(token=TOKEN, headers={"Authorization": f"Bearer {TOKEN}x"}) == 401
    assert status(token=TOKEN, path=f"/v1/x?token={TOKEN}") == 401
    assert status("POST", "/", token=TOKEN) == 401
    assert status(token=TOKEN, headers=BEARER) == 200
    assert status(token=TOKEN, path="/") == 200


@pytest.mark.parametrize("prefix", [{}, {"mounted_at": "/q3"}, {"root_path": "/q3/"}])
def test_only_the_listed_routes_are_public_under_any_prefix(prefix):
    root = "/q3" if prefix else ""
    for path in "/", "/static/page.js", "/healthz":
        assert status(path=root + path, token=TOKEN, **prefix) == 200
    for path in "/v1/critical-value", "//v1/jobs/a", "/static/a/b", "/new-route", "/q3/q3/":
        for sent in root + path, path:
            assert status(path=sent, token=TOKEN, **prefix) == 401


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": "::"}, "needs a token"),
        ({"host": ""}, "needs a token"),
        ({"allowed_hosts": "q3.test"}, "needs a token"),
        ({"token": "two secret words"}, "no spaces"),
        ({"tls_cert": __file__, "scheduler": "tcp://127.0.0.1:1"}, "tls://"),
        ({"max_queue": 0}, "max_queue"),
    ],
)
def test_unsafe_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_settings(**settings)
    assert "secret" not in str(refusal.value)


def test_an_empty_token_is_no_token(monkeypatch):
    monkeypatch.setenv("Q3DIST_TOKEN", "")
    with pytest.raises(InputError, match="needs a token"):
        read_settings(host="0.0.0.0")


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", "--port", taken.getsockname()[1])
    assert run.code == 2
    assert "in use" in run.err


@pytest.mark.cluster
def test_every_port_of_the_default_service_is_on_loopback(server):
    until(lambda: server.http.get("/readyz").json()["scheduler"] == "connected")
    sockets = [each for process in server.family() for each in process.net_connections()]
    listening = [each.laddr for each in sockets if each.status == "LISTEN"]
    assert len(listening) >= 4  # the service, the scheduler, a nanny and a worker
    assert all(is_loopback(address.ip) for address in listening)


@pytest.mark.cluster
def test_the_local_scheduler_admits_nobody_without_its_certificate(server):
    until(lambda: server.http.get("/readyz").json()["scheduler"] == "connected")
    sockets = [each for process in server.family() for each in process.net_connections()]
    ports = {each.laddr.port for each in sockets if each.status == "LISTEN"}
    for port in ports - {httpx.URL(server.url).port}:
        # Over plain TCP, Dask would greet a caller with its handshake.
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"GET /logs HTTP/1.0\r\n\r\n")
            try:
                reply = connection.recv(100)
            except ConnectionResetError:
                reply = b""
        is_tls_refusal = reply[:1] in (b"", b"\x15")
        assert is_tls_refusal or b" 404 " in reply


@pytest.mark.cluster
def test_a_declared_large_body_is_refused_unread(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60) as caller:
        caller.sendall(
            b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20000001\r\n\r\n"
        )
        assert caller.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.cluster
def test_a_streamed_large_body_is_refused(server):
    assert server.http.post("/v1/jobs", content=iter([b" " * 10**6] * 21)).status_code == 413
