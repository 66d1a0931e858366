"""The client's proxies and certificates, against servers of the test's own on loopback."""

import os
import ssl
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

import q3dist
from q3dist.client import ServiceError


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"status": "done"}')

    def log_message(self, *_):
        pass


@pytest.fixture
def listen(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ExitStack() as stack:

        def start(tls=None):
            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Recorder))
            server.paths, server.address = [], f"127.0.0.1:{server.server_port}"
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def status(url):
    with q3dist.Client(url, "a-token", retries=0) as client:
        return client.job("abc").status


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")])
def test_loopback_never_goes_through_a_proxy(listen, monkeypatch, variable, scheme):
    service, proxy = listen(), listen()
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    assert status(f"http://{service.address}") == "done"
    assert (service.paths, proxy.paths) == (["/v1/jobs/abc"], [])


def test_another_host_is_reached_through_the_proxy(listen, monkeypatch):
    proxy = listen()
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    assert status("http://service.invalid/lab") == "done"
    assert proxy.paths == ["http://service.invalid/lab/v1/jobs/abc"]


def test_an_unusable_proxy_is_named_without_its_password(listen, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://user:secret@{listen().address}")
    with pytest.raises(q3dist.InputError, match="NO_PROXY") as refused:
        q3dist.Client("http://service.invalid")
    assert "secret" not in str(refused.value)


def test_an_institutions_own_authority_is_trusted_once_it_is_installed(
    listen, monkeypatch, tmp_path
):
    authority = pytest.importorskip("trustme").CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    url = f"https://{listen(tls).address}"
    with pytest.raises(ServiceError, match=r"(?i)certificate"):
        status(url)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert status(url) == "done"
