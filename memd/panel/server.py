"""Serves the page's files, and relays its calls for whoever holds the link."""

import json
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

from pydantic import ValidationError

from memd.clients.memd_client import DaemonUnavailable, RpcError
from memd.core import limits
from memd.core.errors import RefusedError
from memd.panel import relay

BODY_BYTES = 1024 * 1024
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Panel(ThreadingHTTPServer):
    # A browser asks for all of the page's modules at once.
    request_queue_size = 64

    def __init__(self, port: int, folder: str | None) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.folder = folder
        self.token = secrets.token_urlsafe(32)
        self.files = {f"/{file.name}": file for file in _STATIC.iterdir() if file.suffix in _TYPES}
        self.files["/"] = _STATIC / "index.html"
        names = ("127.0.0.1", "localhost")
        self.hosts = {f"{name}:{self.server_port}" for name in names} | set(names if self.server_port == 80 else ())

    @property
    def link(self) -> str:
        """The token is in the fragment, which a browser puts in no request line and no referrer."""
        return f"http://127.0.0.1:{self.server_port}/#{urlencode({'token': self.token})}"


class _Handler(BaseHTTPRequestHandler):
    server: Panel
    timeout = limits.MESSAGE_SECONDS

    def handle(self) -> None:
        # A tab may close before its answer comes.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """The terminal shows only the link."""

    def do_GET(self) -> None:
        if not self._from_our_page():
            self._refuse(HTTPStatus.FORBIDDEN, "Open the link that `memd ui` printed.")
        elif file := self.server.files.get(self.path.partition("?")[0]):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self._from_our_page():
            self._refuse(HTTPStatus.FORBIDDEN, "Open the link that `memd ui` printed.")
        elif not self._has_token():
            self._refuse(HTTPStatus.UNAUTHORIZED, "The token is missing or old. Open the link that `memd ui` printed.")
        elif self.path != "/call":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif not length.isdecimal():
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length.")
        elif float(length) > BODY_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "A request may have at most 1 MiB. Shorten the text.")
        else:
            self._call(self.rfile.read(int(float(length))))

    def _from_our_page(self) -> bool:
        host = self.headers.get("Host")
        return host in self.server.hosts and self.headers.get("Origin") in (None, f"http://{host}")

    def _has_token(self) -> bool:
        given = self.headers.get("Authorization", "")
        return secrets.compare_digest(given.encode(), f"Bearer {self.server.token}".encode())

    def _call(self, body: bytes) -> None:
        try:
            request = relay.Request.model_validate_json(body)
            if request.method == "panel.folder":
                self._answer({"result": self.server.folder})
            else:
                relay.check(request)
                self._answer({"result": relay.forward(request)})
        except ValidationError:
            self._refuse(HTTPStatus.BAD_REQUEST, "Send a JSON object with `method`, `params` and `confirmed`.")
        except RefusedError as error:
            self._refuse(HTTPStatus.FORBIDDEN, str(error))
        except RpcError as error:
            self._answer({"error": {"code": error.code, "message": error.message}})
        except DaemonUnavailable as error:
            self._answer({"error": {"code": "down", "message": str(error)}})

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._answer({"error": {"code": status, "message": message}}, status)

    def _answer(self, reply: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, "application/json", json.dumps(reply).encode())

    def _send(self, status: HTTPStatus, media_type: str, body: bytes) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
