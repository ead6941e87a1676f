"""A WebKitGTK window with the screen, bars and tabs of Safari on an iPhone 16."""

from dataclasses import dataclass
from typing import Optional

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0", "WebKit2": "4.1"})
from gi.repository import Gdk, Gtk, WebKit2

SCALE = 3
USER_AGENT = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
)
# An iPhone reports its upright size however it is held. Older drivers tell its model by that.
SCREEN_SCRIPT = """
for (const [name, size] of Object.entries({width: 393, availWidth: 393, height: 852, availHeight: 852}))
  Object.defineProperty(Screen.prototype, name, {get: () => size});
"""


@dataclass(frozen=True)
class Rect:
    """An area of the screen, in points."""

    x: int
    y: int
    width: int
    height: int


SCREEN = {"PORTRAIT": Rect(0, 0, 393, 852), "LANDSCAPE": Rect(0, 0, 852, 393)}
PAGE = {"PORTRAIT": Rect(0, 59, 393, 659), "LANDSCAPE": Rect(59, 50, 734, 343)}


class IPhone:
    """Its methods must run on GTK's thread."""

    def __init__(self, proxy: str, direct: list[str]) -> None:
        self.orientation = "PORTRAIT"
        self.dialog: Optional[WebKit2.ScriptDialog] = None
        self.typed: Optional[str] = None

        data = WebKit2.WebsiteDataManager.new_ephemeral()
        data.set_network_proxy_settings(WebKit2.NetworkProxyMode.CUSTOM, WebKit2.NetworkProxySettings.new(proxy, direct))
        # Safari gives another site another process, which Appium's scripts do not survive.
        context = WebKit2.WebContext(website_data_manager=data, process_swap_on_cross_site_navigation_enabled=True)
        settings = WebKit2.Settings(
            enable_developer_extras=True,
            hardware_acceleration_policy=WebKit2.HardwareAccelerationPolicy.NEVER,
            javascript_can_open_windows_automatically=True,
            user_agent=USER_AGENT,
        )
        content = WebKit2.UserContentManager()
        everywhere, first = WebKit2.UserContentInjectedFrames.ALL_FRAMES, WebKit2.UserScriptInjectionTime.START
        content.add_script(WebKit2.UserScript.new(SCREEN_SCRIPT, everywhere, first, None, None))

        self._tabs = Gtk.Notebook(show_tabs=False, show_border=False)
        self._bars = Gtk.Fixed()
        self._bars.add(self._tabs)
        self._window = Gtk.Window(decorated=False, child=self._bars)
        self.turn(self.orientation)
        self.first_tab = self._add_tab(WebKit2.WebView(web_context=context, settings=settings, user_content_manager=content))
        self._window.show_all()
        self._window.get_window().focus(Gdk.CURRENT_TIME)  # there is no window manager to do it

    def _add_tab(self, view: WebKit2.WebView) -> WebKit2.WebView:
        view.connect("create", lambda opener, _: self._add_tab(WebKit2.WebView.new_with_related_view(opener)))
        view.connect("close", Gtk.Widget.destroy)
        view.connect("script-dialog", self._hold_dialog)
        for desktop_only in ("context-menu", "run-file-chooser"):
            view.connect(desktop_only, lambda *_: True)
        view.show()
        self._tabs.set_current_page(self._tabs.append_page(view))
        view.grab_focus()
        return view

    def _hold_dialog(self, _: WebKit2.WebView, dialog: WebKit2.ScriptDialog) -> bool:
        if dialog.get_dialog_type() == WebKit2.ScriptDialogType.BEFORE_UNLOAD_CONFIRM:
            dialog.confirm_set_confirmed(True)  # Safari on iOS never asks
        else:
            self.dialog, self.typed = dialog.ref(), None
        return True

    def close_dialog(self, accept: bool) -> None:
        dialog, self.dialog = self.dialog, None
        assert dialog
        kind = dialog.get_dialog_type()
        if kind == WebKit2.ScriptDialogType.CONFIRM:
            dialog.confirm_set_confirmed(accept)
        elif kind == WebKit2.ScriptDialogType.PROMPT and accept:
            dialog.prompt_set_text(dialog.prompt_get_default_text() if self.typed is None else self.typed)
        dialog.close()

    def turn(self, orientation: str) -> None:
        self.orientation = orientation
        screen, page = SCREEN[orientation], PAGE[orientation]
        self._tabs.set_size_request(page.width, page.height)
        self._bars.move(self._tabs, page.x, page.y)
        self._window.resize(screen.width, screen.height)

    def screenshot(self) -> bytes:
        """The whole screen as a PNG, bars included."""
        screen = SCREEN[self.orientation]
        pixels = Gdk.pixbuf_get_from_window(Gdk.get_default_root_window(), 0, 0, screen.width, screen.height)
        return bytes(pixels.save_to_bufferv("png", ["compression"], ["1"])[1])
