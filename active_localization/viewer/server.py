"""Serves the page and its WebSocket, from a thread of its own."""

import asyncio
import errno
import json
import logging
import socket
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from time import monotonic
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets, is_valid_ip
from tornado.web import Application, HTTPError, RequestHandler, StaticFileHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler
from xstatic.pkg import leaflet

from audition_core.errors import InputError

_USUAL_PORT = 8080
_WATCHED_S = 3.0  # A page asks five times a second, but not while it is hidden.
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"


@dataclass(frozen=True)
class Order:
    """What the user has asked for. The place and the source's `id` belong to some kinds only."""

    kind: str
    x: float
    y: float
    id: int

    @classmethod
    def of(cls, sent: dict[str, Any]) -> "Order":
        """From the page's JSON."""
        order = cls(
            str(sent["kind"]),
            float(sent.get("x", 0)),
            float(sent.get("y", 0)),
            int(sent.get("id", 0)),
        )
        if not (abs(order.x) < 1e7 and abs(order.y) < 1e7 and 0 <= order.id < 2**32):
            raise ValueError("out of range")
        return order


def takes_orders(addresses: Iterable[str]) -> bool:
    """Whether a server that listens on these may move the robot. There is no log-in."""
    return set(addresses) <= {"127.0.0.1", "::1"}


class Server:
    """The node replaces `parts` and empties `orders`; the server's thread does the reverse."""

    def __init__(self, host: str, port: int) -> None:
        """With `port` 0, the usual one or else any."""
        sockets = _listen(host, port)
        addresses = [each.getsockname()[0] for each in sockets]
        self.takes_orders = takes_orders(addresses)
        self.parts: dict[str, str] = {}
        self.orders: deque[Order] = deque(maxlen=10)
        self.asked_s = -float("inf")
        own = socket.gethostname().lower()
        self.names = {"localhost", host.lower()}
        if not self.takes_orders:
            self.names |= {own, f"{own}.local"}
        shown = own if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{sockets[0].getsockname()[1]}/"
        self._loop, self._ended = asyncio.new_event_loop(), asyncio.Event()
        self._sockets = sockets
        self.pages: set[_Socket] = set()
        self._thread = Thread(
            target=lambda: self._loop.run_until_complete(self._serve()), daemon=True
        )
        self._thread.start()

    @property
    def watched(self) -> bool:
        """Whether a page is open and in sight."""
        return monotonic() - self.asked_s < _WATCHED_S

    def close(self) -> None:
        """End the pages' connections, and free the port."""
        self._loop.call_soon_threadsafe(self._ended.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self) -> None:
        logging.getLogger("tornado.access").disabled = True
        own = {"path": str(Path(__file__).parent / "data"), "default_filename": "index.html"}
        application = Application(
            [
                ("/socket", _Socket),
                (r"/(leaflet\.(?:js|css))", _File, {"path": leaflet.BASE_DIR}),
                ("/(.*)", _File, own),
            ],
            view=self,
            websocket_max_message_size=1000,
        )
        server = HTTPServer(application, max_buffer_size=100_000, idle_connection_timeout=60)
        server.add_sockets(self._sockets)
        await self._ended.wait()
        server.stop()
        for page in list(self.pages):
            page.drop()
        await server.close_all_connections()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})


def _listen(host: str, port: int) -> list[socket.socket]:
    try:
        return bind_sockets(port or _USUAL_PORT, host)
    except (OSError, UnicodeError) as error:
        if not port and getattr(error, "errno", None) == errno.EADDRINUSE:
            return bind_sockets(0, host)
        raise InputError(
            f"the view cannot listen on {host}:{port or _USUAL_PORT}: {error}"
        ) from error


class _Guarded(RequestHandler):
    """Answers only to addresses and to this machine's names, so DNS rebinding gets nothing."""

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-cache")

    def prepare(self) -> None:
        name = self.request.host_name.strip("[]")
        if not (name in self.settings["view"].names or is_valid_ip(name)):
            raise HTTPError(403, reason="Use the address that the view printed")


class _File(_Guarded, StaticFileHandler):
    pass


class _Socket(_Guarded, WebSocketHandler):
    """Tornado refuses a page of another origin. A page asks for each picture, so none queue up."""

    def open(self, *_: str, **__: str) -> None:
        self._view: Server = self.settings["view"]
        self._sent: dict[str, str] = {}
        self._view.pages.add(self)

    def on_close(self) -> None:
        self._view.pages.discard(self)

    def drop(self) -> None:
        """End at once, without the wait for the page's farewell."""
        if self.ws_connection and self.ws_connection.stream:
            self.ws_connection.stream.close()

    async def on_message(self, message: str | bytes) -> None:
        if message == "next":
            self._view.asked_s, parts = monotonic(), self._view.parts
            changes = dict.fromkeys(self._sent.keys() - parts.keys(), "null")
            changes |= {name: part for name, part in parts.items() if part != self._sent.get(name)}
            self._sent = parts
            with suppress(WebSocketClosedError):
                await self.write_message(
                    "{" + ",".join(f'"{k}":{v}' for k, v in changes.items()) + "}"
                )
        elif not self._view.takes_orders:
            self.close(1008, "read-only")
        else:
            try:
                self._view.orders.append(Order.of(json.loads(message)))
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                self.close(1008, "not an order")
