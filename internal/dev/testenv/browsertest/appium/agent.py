"""A stand-in for WebDriverAgent, in front of an IPhone. It prints its addresses once it is ready."""

import base64
import json
import os
import re
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Callable, TypedDict, TypeVar


def reserve_port() -> socket.socket:
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def address(holder: socket.socket) -> str:
    return "%s:%d" % holder.getsockname()


# WebKit reads this as it loads. Neither socket listens: the inspector shares its
# port with the first, and the second refuses whatever would leave the machine.
inspector, dead_proxy = reserve_port(), reserve_port()
os.environ["WEBKIT_INSPECTOR_HTTP_SERVER"] = address(inspector)

import gestures
from gestures import Refusal
from iphone import SCALE, SCREEN, IPhone
from gi.repository import GLib, Gtk, WebKit2

T = TypeVar("T")
WEB_VIEW = {"ELEMENT": "web-view", "element-6066-11e4-a52e-4f735466cecf": "web-view"}
# WebDriverAgent answers once the application is idle, by when the page has had the input.
SETTLE_SECONDS = 0.1


class Body(TypedDict, total=False):
    actions: list[gestures.Source]
    orientation: str
    value: str  # or a list of characters
    x: float
    y: float


def on_gtk(call: Callable[[], T]) -> T:
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    GLib.idle_add(run, priority=GLib.PRIORITY_DEFAULT)
    return result.result()


def alert(command: str, body: Body) -> object:
    if not phone.dialog:
        raise Refusal(404, "no such alert", "An attempt was made to operate on a modal dialog when one was not open")
    if command == "GET /alert/text":
        return phone.dialog.get_message()
    if command != "POST /alert/text":
        phone.close_dialog(accept=command == "POST /alert/accept")
    elif phone.dialog.get_dialog_type() == WebKit2.ScriptDialogType.PROMPT:
        phone.typed = "".join(body["value"])
    else:
        raise Refusal(500, "unsupported operation", "The alert has no input fields")
    return None


def act(command: str, body: Body) -> None:
    if command == "POST /orientation":
        if body["orientation"].upper() not in SCREEN:
            raise Refusal(500, "unknown error", "Unable To Rotate Device")
        on_gtk(lambda: phone.turn(body["orientation"].upper()))
    elif phone.dialog:
        pass  # it covers the page
    elif command == "POST /actions":
        gestures.perform(body["actions"])
    elif command == "POST /wda/keys":
        gestures.type_text("".join(body["value"]))
    else:
        gestures.tap(body["x"], body["y"], times=2 if command == "POST /wda/doubleTap" else 1)
    time.sleep(SETTLE_SECONDS)


def answer(command: str, body: Body) -> object:
    screen = SCREEN[phone.orientation]
    size = {"width": screen.width, "height": screen.height}
    match command:
        case "GET /status":
            return {"ready": True, "state": "success", "build": {"version": "stand-in"}}
        case "POST /session":
            return {"sessionId": "agent", "capabilities": {}}
        case "DELETE " | "POST /appium/settings" | "DELETE /actions" | "POST /wda/keyboard/dismiss":
            return None
        case "GET /alert/text" | "POST /alert/text" | "POST /alert/accept" | "POST /alert/dismiss":
            return on_gtk(lambda: alert(command, body))
        case "POST /orientation" | "POST /actions" | "POST /wda/keys" | "POST /wda/tap" | "POST /wda/doubleTap":
            act(command, body)
            return None
        case "GET /orientation":
            return phone.orientation
        case "GET /screenshot":
            return base64.b64encode(on_gtk(phone.screenshot)).decode()
        case "GET /window/size":
            return size
        case "GET /wda/screen":
            return {"scale": SCALE, "screenSize": size, "statusBarSize": {"width": screen.width, "height": 54}}
        # Safari's web view reaches under its bars, whose sizes older drivers can only estimate.
        case "GET /window/rect" | "GET /element/web-view/rect":
            return asdict(screen)
        case "POST /element" if body["value"] == "XCUIElementTypeWebView":
            return WEB_VIEW
        # There is no accessibility tree, so a native tap always goes by coordinates: the harder case.
        case "POST /element":
            raise Refusal(404, "no such element", "the stand-in has no accessibility tree")
        case "POST /elements":
            return []
    raise Refusal(404, "unknown command", f"the stand-in for WebDriverAgent lacks {command}")


class Handler(BaseHTTPRequestHandler):
    def serve(self) -> None:
        if self.path == "/health":  # Safari's first page
            return self.reply(200, "text/html", "<!doctype html><title>Health Check</title><p>I-AM-ALIVE")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        try:
            status, value = 200, answer(f"{self.command} {re.sub('^/session/[^/]+', '', self.path)}", body)
        except Refusal as refusal:
            status, value = refusal.status, refusal.value
        self.reply(status, "application/json", json.dumps({"sessionId": "agent", "value": value}))

    do_GET = do_POST = do_DELETE = serve

    def reply(self, status: int, kind: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def hurry_inspector() -> None:
    """WebKit answers in two small writes, and TCP would hold the second back for 40 ms."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError), socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as listener:
            if listener.getsockname() == inspector.getsockname():
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def announce(view: WebKit2.WebView, event: WebKit2.LoadEvent) -> None:
    if event == WebKit2.LoadEvent.FINISHED:
        view.disconnect_by_func(announce)
        hurry_inspector()
        print(json.dumps({"agent": agent, "inspector": address(inspector)}), flush=True)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
agent = f"http://{address(server.socket)}"
if proxy := os.environ.get("PHONE_PROXY"):
    phone = IPhone(f"http://{proxy}", [address(server.socket)])
else:
    phone = IPhone(f"http://{address(dead_proxy)}", ["localhost", "127.0.0.0/8", "::1"])
threading.Thread(target=server.serve_forever, daemon=True).start()
phone.first_tab.connect("load-changed", announce)
phone.first_tab.load_uri(f"{agent}/health")
Gtk.main()
