package webdrivertest

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
)

// A model is a device's identity and geometry.
type model struct {
	browser, platform, userAgent string
	pixelRatio                   float64
	portrait, landscape          layout
}

// A layout places the page on the screen for one orientation.
type layout struct {
	screen, viewport image.Point // CSS pixels
	inset            image.Point // of the viewport in a screenshot, CSS pixels
	screenshot       image.Point // device pixels
}

// The portrait sizes were reported from devices; the insets and the landscape sizes are estimates.
var models = map[Phone]model{
	IOS: {
		browser: "safari", platform: "iOS", pixelRatio: 3,
		userAgent: "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1",
		portrait:  layout{screen: image.Pt(393, 852), viewport: image.Pt(393, 659), inset: image.Pt(0, 59), screenshot: image.Pt(1178, 2556)},
		landscape: layout{screen: image.Pt(852, 393), viewport: image.Pt(734, 343), inset: image.Pt(59, 50), screenshot: image.Pt(2556, 1178)},
	},
	Android: {
		browser: "chrome", platform: "Android", pixelRatio: 2.625,
		userAgent: "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36",
		portrait:  layout{screen: image.Pt(411, 923), viewport: image.Pt(411, 778), screenshot: image.Pt(1080, 2251)},
		landscape: layout{screen: image.Pt(923, 411), viewport: image.Pt(864, 304), screenshot: image.Pt(2268, 945)},
	},
}

func (d *device) layout() layout {
	if d.landscape {
		return d.model.landscape
	}
	return d.model.portrait
}

// emulate gives the current window the device's screen, touch input and page script.
func (d *device) emulate() Response {
	var window string
	if resp := d.send(http.MethodGet, "/window", nil); !resp.decode(&window) {
		return resp
	}
	l := d.layout()
	orientation := map[string]any{"type": "portraitPrimary", "angle": 0}
	if d.landscape {
		orientation = map[string]any{"type": "landscapePrimary", "angle": 90}
	}
	type cdpCommand struct {
		Name   string         `json:"cmd"`
		Params map[string]any `json:"params"`
	}
	commands := []cdpCommand{{"Emulation.setDeviceMetricsOverride", map[string]any{
		"width": l.viewport.X, "height": l.viewport.Y, "screenWidth": l.screen.X, "screenHeight": l.screen.Y,
		"deviceScaleFactor": d.model.pixelRatio, "mobile": true, "screenOrientation": orientation,
	}}}
	if !d.prepared[window] {
		commands = append(commands,
			cdpCommand{"Emulation.setTouchEmulationEnabled", map[string]any{"enabled": true, "maxTouchPoints": 5}},
			cdpCommand{"Emulation.setUserAgentOverride", map[string]any{"userAgent": d.model.userAgent}},
			cdpCommand{"Page.addScriptToEvaluateOnNewDocument", map[string]any{
				"source": fmt.Sprintf("(() => {%s\nimitate(%q)})()", phoneScript, d.kind), "runImmediately": true,
			}})
	}
	for _, command := range commands {
		if resp := d.send(http.MethodPost, "/goog/cdp/execute", command); !resp.ok() {
			return resp
		}
	}
	d.prepared[window] = true
	return Value(nil)
}

// screenshot sets Chromium's picture of the viewport into the device's larger one.
func (d *device) screenshot(req Request) Response {
	resp := d.driver(req)
	var data []byte
	if !resp.decode(&data) {
		return resp
	}
	page, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return badGateway(err)
	}
	l := d.layout()
	screen := image.NewRGBA(image.Rectangle{Max: l.screenshot})
	draw.Draw(screen, screen.Rect, image.NewUniform(color.Gray{Y: 0xe8}), image.Point{}, draw.Src)
	corner := image.Pt(int(float64(l.inset.X)*d.model.pixelRatio), int(float64(l.inset.Y)*d.model.pixelRatio))
	draw.Draw(screen, page.Bounds().Add(corner), page, image.Point{}, draw.Src)
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, screen); err != nil {
		return badGateway(err)
	}
	return Value(encoded.Bytes())
}
