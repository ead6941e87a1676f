// Package browsertest opens real browsers for tests, each behind a test hub
// that counts its requests and can spoil them.
package browsertest

import (
	"errors"
	"maps"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// An Engine is a browser, or a hub's imitation of a phone over Chromium.
type Engine string

// The engines.
const (
	Chromium      Engine = "chromium"
	ChromiumPhone Engine = "chromium-phone"
	Firefox       Engine = "firefox"
	WebKit        Engine = "webkit"
	IOS           Engine = "ios"
	Android       Engine = "android"
)

// The engines that are Appium's real server and drivers, with a desktop browser
// and stand-ins where the phone would be. The client's capabilities reach Appium
// unchanged; platformName, browserName and appium:automationName have defaults.
const (
	AppiumIOS  Engine = "appium-ios"  // XCUITest driver 12 over WebKitGTK
	AppiumIOS7 Engine = "appium-ios7" // driver 7.35, which only `make test-all` installs
	// AppiumAndroid is UiAutomator2 driver 8 over Chromium. As on a phone,
	// `mobile: getChromeCapabilities` fails: Appium fills it in for web views only.
	AppiumAndroid Engine = "appium-android"
)

// Engines lists those of the first group.
var Engines = []Engine{Chromium, ChromiumPhone, Firefox, WebKit, IOS, Android}

// LoopbackOnly is the Chromium argument that keeps a test off the network. Put
// it in HORIZON_BROWSER_CHROMIUM_ARGS where the code under test starts the browser.
const LoopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

// Open returns a session on a new browser, and the hub that it goes through.
// Both end with the test.
func Open(t testing.TB, engine Engine) (*webdriver.Session, *webdrivertest.Hub) {
	t.Helper()
	return OpenWith(t, engine, nil)
}

// OpenWith is [Open] with more capabilities, such as "webSocketUrl": true.
func OpenWith(t testing.TB, engine Engine, extra webdriver.Capabilities) (*webdriver.Session, *webdrivertest.Hub) {
	t.Helper()
	hub := Hub(t, engine, webdrivertest.Options{})
	return NewSession(t, hub, extra), hub
}

// NewSession starts a browser behind hub, with capabilities that may be nil.
func NewSession(t testing.TB, hub *webdrivertest.Hub, extra webdriver.Capabilities) *webdriver.Session {
	t.Helper()
	client, err := webdriver.NewRemote(hub.URL, webdriver.Options{TLS: hub.TLSConfig()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	caps := webdriver.Capabilities{"pageLoadStrategy": "eager", "unhandledPromptBehavior": "ignore"}
	maps.Copy(caps, extra)
	session, err := client.NewSession(t.Context(), caps)
	if err != nil {
		t.Fatalf("starting the browser: %v", err)
	}
	return session
}

// Hub returns a hub without sessions in front of the engine's driver. opts
// gives the rest: credentials, latency, limits. Both end with the test.
func Hub(t testing.TB, engine Engine, opts webdrivertest.Options) *webdrivertest.Hub {
	t.Helper()
	return HubBehind(t, engine, "", opts)
}

// HubBehind is [Hub] for browsers that, like a cloud's phones, reach nothing but
// through the HTTP proxy at that host and port, not even loopback. It takes the
// engines of Chromium and Appium's for iOS.
func HubBehind(t testing.TB, engine Engine, proxy string, opts webdrivertest.Options) *webdrivertest.Hub {
	t.Helper()
	if proxy != "" && (engine == Firefox || engine == WebKit || engine == AppiumAndroid) {
		t.Fatalf("%s cannot be put behind a proxy", engine)
	}
	var stop func() error
	if stack, ok := appiumStacks[engine]; ok {
		opts.Upstream, stop = stack.start(t, proxy)
	} else if engine == WebKit {
		opts.Upstream, opts.UpstreamCapabilities, stop = startWebKit(t)
	} else {
		driver := startDriver(t, engine, proxy)
		opts.Upstream, opts.UpstreamCapabilities, stop = driver.URL, driver.Capabilities, driver.Close
	}
	if engine == IOS || engine == Android {
		opts.Phone = webdrivertest.Phone(engine)
	}
	hub := webdrivertest.NewHub(opts)
	t.Cleanup(func() {
		// The driver goes first: killing a browser is quicker than asking it to quit.
		if err := stop(); err != nil {
			t.Error(err)
		}
		hub.Close()
	})
	return hub
}

// Require ends the test unless the backend and its driver are installed.
func Require(t testing.TB, backend launch.Backend) {
	t.Helper()
	if _, err := launch.Find(launch.Options{Backend: backend}); errors.Is(err, launch.ErrUnavailable) {
		testenv.Missing(t, string(backend)+" or its driver")
	}
}

func startDriver(t testing.TB, engine Engine, proxy string) *launch.Driver {
	t.Helper()
	opts := launch.Options{Backend: launch.Chromium, Phone: engine == ChromiumPhone, Args: []string{LoopbackOnly}}
	if proxy != "" {
		opts.Args = append(opts.Args, "--proxy-server="+proxy, "--proxy-bypass-list=<-loopback>")
	}
	if engine == Firefox {
		opts = launch.Options{Backend: launch.Firefox}
	}
	Require(t, opts.Backend)
	driver, err := launch.StartDriver(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	if options, ok := driver.Capabilities["moz:firefoxOptions"].(map[string]any); ok {
		options["prefs"].(map[string]any)["network.dns.disabled"] = true
	}
	return driver
}
