"""HTTP requests to a service, retried while it is busy or restarting."""

import math
import os
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, Final
from urllib.request import getproxies, proxy_bypass

import httpx
import truststore
from pydantic_core import from_json

from q3dist.errors import InputError
from q3dist.execution.errors import ServiceError
from q3dist.service.addresses import is_loopback
from q3dist.service.problems import from_problem

BAD_INPUT: Final = (401, 413, 422)
WORTH_RETRYING: Final = (429, 502, 503, 504)
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10.0  # seconds
RETRIES_BEFORE_CONTACT: Final = 2  # a mistyped address should not take a minute to show
REQUEST_SECONDS: Final = 60.0


class Connection:
    """Safe to share among threads."""

    def __init__(self, url: str, token: str | None, retries: int) -> None:
        try:
            address = httpx.URL(url)
        except (httpx.InvalidURL, TypeError):
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo:
            raise InputError("The service's address must be a URL, such as http://127.0.0.1:8000.")
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("The token has characters that no token can have.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.url = str(address.copy_with(query=None, fragment=None))
        try:
            self._http = httpx.Client(
                base_url=self.url,
                headers=headers,
                trust_env=False,
                proxy=_proxy_for(address),
                verify=_trusted_authorities(),
            )
        except (ImportError, ValueError, httpx.InvalidURL):  # its text may hold a password
            raise InputError(
                "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used: it must be an "
                f"http, https or socks5 URL. To go round it, add {address.host} to NO_PROXY."
            ) from None
        self._retries, self._has_answered = retries, False

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        *,
        deadline: float = math.inf,
        retry: bool = True,
        **content: Any,
    ) -> dict[str, Any]:
        """The JSON of a successful answer. No retry starts after `deadline`, a monotonic time."""
        for failures in count():
            patience = min(max(deadline - time.monotonic(), 1), REQUEST_SECONDS)
            pause = min(FIRST_PAUSE * 2 ** min(failures, 10), LONGEST_PAUSE)
            try:
                response = self._http.request(method, path, timeout=patience, **content)
            except httpx.RequestError as error:
                trouble = f"Cannot reach {self.url}: {error or type(error).__name__}"
            else:
                self._has_answered = True
                if response.status_code not in WORTH_RETRYING:
                    return self._read(response)
                trouble, pause = self._describe(response), max(pause, _retry_after(response))
            most = self._retries if self._has_answered else RETRIES_BEFORE_CONTACT
            if not retry or failures >= min(most, self._retries):
                break
            if time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
        raise ServiceError(trouble)

    def _read(self, response: httpx.Response) -> dict[str, Any]:
        body = _json_object(response)
        if response.is_success and body:
            return body
        if response.status_code in BAD_INPUT and "detail" in body:
            if response.status_code == 401:
                body["detail"] += " Set Q3DIST_TOKEN."
            raise from_problem(body)
        raise ServiceError(self._describe(response))

    def _describe(self, response: httpx.Response) -> str:
        detail = _json_object(response).get("detail", "Is that a q3dist service?")
        return f"{self.url} answered {response.status_code} {response.reason_phrase}. {detail}"


def _proxy_for(address: httpx.URL) -> str | None:
    """The system's proxy. A request for this machine never leaves it, and nor does its token."""
    is_local = is_loopback(address.host) or address.host in ("0.0.0.0", "::")
    if is_local or proxy_bypass(address.netloc.decode()):
        return None
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


def _trusted_authorities() -> ssl.SSLContext:
    """The system's own, where an institution installs its authority, and any that are named."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    named = [os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")]
    if any(named):
        with suppress(OSError):  # a request then fails to verify, and says so
            context.load_verify_locations(*named)
    return context


def _json_object(response: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(body := from_json(response.content), dict):
            return body
    return {}


def _retry_after(response: httpx.Response) -> float:
    """The seconds that the Retry-After header asks for, as a number or as a date."""
    header: str = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        if header.isdecimal():
            return int(header)
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0
