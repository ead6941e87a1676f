"""WebDriverAgent's input, as real mouse and keyboard input of the X server."""

import subprocess
from typing import TypedDict

from iphone import SCALE

# WebDriverAgent types these keys, and nothing for WebDriver's other special ones.
KEYSYMS = {
    "\ue003": "BackSpace", "\ue004": "Tab", "\ue006": "Return", "\ue007": "Return",
    "\ue00c": "Escape", "\ue00d": "space", "\ue017": "Delete", "\n": "Return",
}


class Action(TypedDict, total=False):
    type: str
    x: float
    y: float
    origin: object
    duration: float
    value: str


class Source(TypedDict):
    type: str
    actions: list[Action]


class Refusal(Exception):
    """An error reply."""

    def __init__(self, status: int, error: str, message: str) -> None:
        self.status, self.value = status, {"error": error, "message": message}


def tap(x: float, y: float, times: int) -> None:
    _run(_move(x, y) + ["click", "--repeat", str(times), "--delay", "30", "1"])


def type_text(text: str) -> None:
    for key in text:
        _run(_key(key))


def perform(sources: list[Source]) -> None:
    """Checks every source before any of them runs, as WebDriverAgent does."""
    for command in [command for source in sources for command in _commands(source)]:
        _run(command)


def _commands(source: Source) -> list[list[str]]:
    if source["type"] == "pointer":
        return [_finger(source["actions"])]
    if source["type"] == "key":
        return _keys(source["actions"])
    raise _invalid(f"Only actions of '(pointer, key)' types are supported. '{source['type']}' is given instead")


def _finger(actions: list[Action]) -> list[str]:
    if not actions or actions[0]["type"] not in ("pointerMove", "pause"):
        raise _invalid("a finger must be moved before anything else")
    words: list[str] = []
    x = y = 0.0
    for action in actions:
        words += ["sleep", str(action.get("duration", 0) / 1000)]
        if action["type"] == "pointerMove":
            origin = action.get("origin", "viewport")
            if origin not in ("viewport", "pointer"):
                raise _invalid("the stand-in has no native element to start from")
            x, y = (x + action["x"], y + action["y"]) if origin == "pointer" else (action["x"], action["y"])
            words += _move(x, y)
        elif action["type"] != "pause":
            words += ["mousedown" if action["type"] == "pointerDown" else "mouseup", "1"]
    return words


def _keys(actions: list[Action]) -> list[list[str]]:
    downs, ups = ([action["value"] for action in actions if action["type"] == kind] for kind in ("keyDown", "keyUp"))
    if sorted(downs) != sorted(ups):
        raise _invalid("Key Down action must have a closing Key Up successor")
    return [_key(key) for key in ups]


def _key(key: str) -> list[str]:
    if key in KEYSYMS:
        return ["key", KEYSYMS[key]]
    return [] if "\ue000" <= key <= "\ue05d" else ["type", "--", key]


def _move(x: float, y: float) -> list[str]:
    return ["mousemove", "--", str(round(x * SCALE)), str(round(y * SCALE))]


def _invalid(message: str) -> Refusal:
    return Refusal(500, "unknown error", message)  # as WebDriverAgent calls every bad action


def _run(words: list[str]) -> None:
    if words:
        subprocess.run(["xdotool", *words], check=True)
