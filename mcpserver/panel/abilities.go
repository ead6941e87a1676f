package panel

import "github.com/horizon-browser/sdk/session/page"

// Abilities say what a panel's browser is and what it was seen to do.
type Abilities struct {
	// Protocol is "web_driver", or "web_driver_bidi" where events are available too.
	Protocol string `json:"protocol"`
	// RemoteDevice is the provider's evidence, such as "Google Pixel 9, OS 16.0, physical device".
	RemoteDevice       string     `json:"remote_device,omitempty"`
	OrientationSupport page.Level `json:"orientation_support,omitempty"`
	// RemoteOrientation is set only while it is verified.
	RemoteOrientation page.Orientation    `json:"remote_orientation,omitempty"`
	Capabilities      []string            `json:"capabilities"`
	Support           page.Support        `json:"support"`
	NetworkCapture    page.CaptureSupport `json:"network_capture"`
	// Storage says what the browser took of the saved login that the host starts each with.
	Storage page.StorageSummary `json:"storage,omitzero"`
}

func (p *Panel) abilities() Abilities {
	const unverified = page.Unverified
	a := Abilities{
		Protocol: "web_driver",
		Capabilities: []string{
			"navigate", "snapshot", "query", "click", "fill", "scroll", "reload", "back", "forward",
			"evaluate", "wait", "audit", "press", "handoff", "set_files",
		},
		Support: page.Support{
			DOM: unverified, Touch: unverified, Screenshot: unverified, LiveView: unverified,
			NetworkCapture: unverified, ResponseBodies: unverified, Recording: page.Unsupported, Orientation: unverified,
			Downloads: unverified, OpenTab: unverified, HTTPOnlyCookies: unverified, Console: unverified, Exposed: unverified,
			Location: unverified, ColorScheme: unverified, Locale: unverified, TimeZone: unverified,
		},
	}
	if !isClosed(p.ready) || p.browser == nil {
		return a
	}
	b := p.browser
	a.Support, a.NetworkCapture = b.Support(), b.CaptureSupport()
	a.Storage = b.Restored()
	offer := func(condition bool, capabilities ...string) {
		if condition {
			a.Capabilities = append(a.Capabilities, capabilities...)
		}
	}
	if remote := b.Session(); remote != nil {
		a.RemoteDevice, a.RemoteOrientation, a.OrientationSupport = remote.Identity().String(), b.State().Orientation, a.Support.Orientation
	} else if a.Support.NetworkCapture == page.Supported {
		a.Protocol = "web_driver_bidi"
	}
	offer(b.Session() == nil && !p.browserOptions().Local.Phone, "resize") // a phone's screen is fixed, real or emulated
	offer(a.Support.Orientation == page.Supported, "orientation")
	offer(a.NetworkCapture.Supported, "network_capture")
	offer(a.NetworkCapture.WebSocketFrames || a.Support.Exposed == page.Supported, "http_response_body_capture", "websocket_capture")
	offer(a.NetworkCapture.Supported, "ndjson_export")
	return a
}
