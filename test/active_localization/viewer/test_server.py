"""Who may see the view, and who may give it orders. Every server here is on loopback."""

import asyncio
import json
from contextlib import suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect

from active_localization.viewer.server import Order, Server, takes_orders
from audition_core.errors import InputError

GOAL = json.dumps({"kind": "goal", "x": 1, "y": 2})


@pytest.fixture
def serve():
    servers = []
    yield lambda host="127.0.0.1", port=0: servers.append(Server(host, port)) or servers[-1]
    for server in servers:
        server.close()


def talk(server, *steps, **headers):
    """Sends each text and calls each function. Gives the replies to "next"; `None` once closed."""

    async def run():
        url = server.url.replace("http", "ws") + "socket"
        socket, replies = await websocket_connect(HTTPRequest(url, headers=headers)), []
        for step in steps:
            with suppress(WebSocketClosedError):
                step() if callable(step) else await socket.write_message(step)
            if step == "next":
                replies.append((reply := await socket.read_message()) and json.loads(reply))
        socket.close()
        while replies and replies[-1] is not None and await socket.read_message():
            pass
        return replies

    return asyncio.run(run())


def get(server, path="/", **headers):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    connection.request("GET", path, headers=headers)
    (reply := connection.getresponse()).read()
    connection.close()
    return reply


def test_a_page_gets_only_what_has_changed(serve):
    server = serve()
    server.parts = {"a": "1", "b": "2", "c": "3"}
    assert not server.watched
    replies = talk(server, "next", lambda: setattr(server, "parts", {"a": "1", "b": "4"}), "next")
    assert replies == [{"a": 1, "b": 2, "c": 3}, {"b": 4, "c": None}] and server.asked_s > 0


def test_its_own_page_gives_orders(serve):
    server = serve()
    talk(server, GOAL, "next", Origin=server.url.rstrip("/"))
    assert list(server.orders) == [Order("goal", 1, 2, 0)]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": "http://rebound.invalid", "Host": "rebound.invalid"},
    ],
)
def test_another_page_gets_no_connection(serve, headers):
    with pytest.raises(HTTPClientError, match="403"):
        talk(serve(), GOAL, "next", **headers)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
def test_the_files_go_to_this_machines_names_only_and_into_no_frame(serve, host):
    server = serve(host)
    assert get(server, Host="rebound.invalid").status == 403
    assert get(server, Host="localhost:9000").status == 200, "as through an SSH tunnel"
    assert "frame-ancestors 'none'" in get(server).headers["Content-Security-Policy"]
    assert get(server, "/../server.py").status == 403


def test_on_any_other_address_it_is_read_only(serve):
    server = serve("127.0.0.2")
    server.parts = {"a": "1"}
    assert talk(server, "next", GOAL, "next") == [{"a": 1}, None] and not server.orders
    assert takes_orders(["127.0.0.1", "::1"])
    assert not any(takes_orders(["127.0.0.1", other]) for other in ("0.0.0.0", "::", "192.0.2.1"))


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"kind": "goal", "x": NaN}', '{"kind": "place", "id": -1}']
)
def test_what_is_no_order_ends_the_connection(serve, text):
    server = serve()
    assert talk(server, text, "next") == [None] and not server.orders


def test_a_port_in_use_is_avoided_unless_it_was_asked_for(serve):
    first, second = serve(), serve()
    assert first.url != second.url
    with pytest.raises(InputError, match=r"cannot listen on 127\.0\.0\.1:\d+.*in use"):
        serve(port=urlsplit(first.url).port)
