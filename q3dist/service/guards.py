"""What a request must pass before any route sees it, or any of its body is read."""

import hmac
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, RedirectResponse
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from q3dist.service.addresses import is_loopback
from q3dist.service.settings import Settings

PROBES = ("/healthz", "/readyz")  # orchestrators call these by a container's own address
USUAL_HEADERS = {
    b"cache-control": b"no-store",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
}

Headers = dict[bytes, bytes]


class Guards:
    """Checks the host, the origin, the token and the body's size.

    Everything needs the token, but for GET and HEAD of the probes and of the `public` routes.
    """

    def __init__(self, app: ASGIApp, settings: Settings, public: Iterable[str] = ()) -> None:
        self._app = app
        self._public = [compile_path(path)[0] for path in (*PROBES, *public)]
        self._root = settings.root_path.rstrip("/")
        self._token = settings.token and settings.token.get_secret_value().encode()
        self._hosts = {name.lower() for name in settings.allowed_hosts}
        # A public server has a token, which a page that rebinds a name to it cannot know.
        self._any_host = not is_loopback(settings.host) and not self._hosts
        self._max_bytes = settings.max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = message.get("headers", [])
                names = {name for name, _ in own}
                usual = [pair for pair in USUAL_HEADERS.items() if pair[0] not in names]
                message["headers"] = [*own, *usual]
            await send(message)

        # A proxy may pass the prefix on or strip it. The routes get the path that is checked here.
        root = scope.get("root_path", "").rstrip("/") or self._root
        is_under_root = f"{scope['path']}/".startswith(f"{root}/")
        path = scope["path"].removeprefix(root) if is_under_root else scope["path"]
        scope = {**scope, "root_path": root, "path": root + path}
        app = self._app
        try:
            self._check(scope, path or "/")
            if not path:  # the page's links are relative
                app = RedirectResponse(
                    f"{root}/?{scope['query_string'].decode('latin-1')}".rstrip("?")
                )
        except HTTPException as refusal:
            app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        return await app(scope, receive_within_limit, send_with_headers)

    def _check(self, scope: Scope, path: str) -> None:
        headers: Headers = dict(scope["headers"])
        is_public = scope["method"] in ("GET", "HEAD") and any(x.match(path) for x in self._public)
        if is_public and path in PROBES:
            return
        name, is_local = _parse_host(headers.get(b"host", b""))
        if not (self._any_host or is_local or name in self._hosts):
            raise HTTPException(
                403, "This service does not answer to that host name: see Q3DIST_ALLOWED_HOSTS."
            )
        if _is_from_another_site(headers) and not (is_public and _follows_link(headers)):
            raise HTTPException(403, "Pages of other sites cannot use this service.")
        if self._token and not is_public:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given, self._token):
                raise HTTPException(
                    401, "The service's token is missing or wrong.", {"WWW-Authenticate": "Bearer"}
                )
        self._check_size(int(headers.get(b"content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise HTTPException(
                413, f"The request is over this service's limit of {self._max_bytes:,} bytes."
            )


@lru_cache(maxsize=64)
def _parse_host(header: bytes) -> tuple[str, bool]:
    """The name in a Host header, and whether it is this machine's."""
    try:
        name = urlsplit(f"//{header.decode()}").hostname or ""
    except ValueError:
        name = ""
    return name, is_loopback(name)


def _is_from_another_site(headers: Headers) -> bool:
    # An image or a script is fetched with no Origin, so Sec-Fetch-Site is needed too.
    if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        return True
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2] != headers.get(b"host", b"").lower()


def _follows_link(headers: Headers) -> bool:
    return headers.get(b"sec-fetch-dest") == b"document"
