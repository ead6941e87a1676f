package page

import (
	"cmp"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/session/page/internal/events"
	"github.com/horizon-browser/sdk/webdriver"
)

// A platform is all that differs among browsers and their drivers. It is chosen
// once for a session, and nothing else in the package looks at a browser's name.
type platform struct {
	// scriptWait is the longest that one script waits. Drivers run one command
	// at a time, so this is also how long a release can be held up.
	scriptWait time.Duration
	// scriptSilence, if set, is when a script that has not answered never will.
	scriptSilence time.Duration
	// maxPageLoad is the longest that a navigation waits.
	maxPageLoad time.Duration
	// driverPageLoad, if set, is the longest that the driver waits for a load before we take over.
	driverPageLoad time.Duration

	// shortcutKey is the modifier of shortcuts such as Select All.
	shortcutKey string
	// logs are the driver's, if it may keep any.
	logs events.LogNames

	scriptsAwaitLoads    bool // the driver holds a script back while a navigation is under way
	setLimits            bool // the "timeouts" capability may have had no effect
	waitsForLoads        bool // a navigation command returns when it has an outcome
	dismissesDialogs     bool // any command closes an open dialog
	queuesUnderDialogs   bool // a command that a dialog held up runs once that closes
	followsNewTabs       bool // the driver moves to a new tab by itself
	switchesWithoutFocus bool // a tab that the driver switches to does not get the focus
	picturesFrontTab     bool // a screenshot shows the tab in front, whichever is current
	finger               bool // the pointer is a finger, whatever the page believes
	screenCoordinates    bool // the pointer is placed on the screen, not in the page
	pointerStaysInFrame  bool // input from the top document does not cross into a frame of another process
	keysByScript         bool
	onlyLeftButton       bool
	typesByActions       bool
	filesByScript        bool
	cookiesByScript      bool
	tabsByScript         bool
	windowsForTabs       bool
	fixedSurroundings    bool // nothing can change the location, color scheme, locale or time zone
	framesFocusedByClick bool // a cross-origin frame takes the focus only by a click, even if it claims to have it
}

func platformOf(opts Options, capabilities webdriver.Capabilities) platform {
	p := platform{
		scriptWait:    3 * time.Second,
		maxPageLoad:   55 * time.Second, // within the client's limit for one request
		shortcutKey:   webdriver.KeyControl,
		waitsForLoads: capabilities.Text("pageLoadStrategy") != "none",
	}
	if opts.Remote {
		p.maxPageLoad = 20 * time.Second // A paid device's release queues behind a load.
		// A hub may repeat what it was asked, whatever its driver did with it.
		p.setLimits = !answeredByDriver(capabilities)
	}
	system := strings.ToLower(cmp.Or(opts.Platform, capabilities.Text("platformName")))
	name := strings.ToLower(capabilities.Text("browserName"))
	if strings.HasPrefix(system, "mac") {
		p.shortcutKey = webdriver.KeyMeta
	}
	p.scriptsAwaitLoads = p.waitsForLoads && strings.Contains(name, "chrom")
	switch {
	case system == "ios" || system == "ipados": // Every browser there is WebKit, behind Appium's XCUITest driver.
		p.setLimits = true // Until then a script gets 0 ms, and a load 6 s.
		// A session asks the driver to give up on a script after 4 s, since one that
		// meets a navigation to another site is never answered.
		p.scriptWait = 2 * time.Second
		// Navigate waits for every image, or for nothing if it is to a fragment, and then reports success.
		p.waitsForLoads, p.scriptsAwaitLoads, p.driverPageLoad = false, false, 2*time.Second
		p.queuesUnderDialogs, p.followsNewTabs, p.picturesFrontTab = true, true, true
		p.finger, p.screenCoordinates = true, true // Element Click only dispatches mouse events.
		p.keysByScript = true                      // Key actions type nothing, and Send Keys clicks its element first.
		p.filesByScript = true                     // The driver takes no files.
		p.cookiesByScript = true                   // The driver drops attributes, and reports expiry its own way.
		p.logs = events.SafariLogs
		p.tabsByScript, p.fixedSurroundings = true, true
	case system == "android": // Appium passes commands to chromedriver, but few capabilities.
		p.setLimits = true
		p.dismissesDialogs = true // chromedriver never gets "unhandledPromptBehavior".
		p.finger = true           // A mouse press can close the keyboard, which shifts the page before the release.
		p.filesByScript = true    // A path would be looked for on the phone, and an upload stays on its host.
		p.switchesWithoutFocus = true
		p.logs = events.ChromeLogs
	case strings.Contains(name, "chrom"):
		p.switchesWithoutFocus = true
	case name == "minibrowser": // WebKitGTK
		p.scriptSilence = 3 * time.Second // It may never answer a script that meets a navigation.
		p.onlyLeftButton = true           // It releases any other as the left one, which clicks.
		p.typesByActions = true           // Its Send Keys drops emoji.
		p.windowsForTabs = true           // A tab that its driver opens takes no input.
		p.framesFocusedByClick = true
	case name == "firefox":
		p.pointerStaysInFrame = true
	case name == "safari":
		p.framesFocusedByClick = true
	}
	return p
}

// answeredByDriver reports whether capabilities are chromedriver's or geckodriver's own, with the usual limit for scripts.
func answeredByDriver(capabilities webdriver.Capabilities) bool {
	chrome, _ := capabilities["chrome"].(map[string]any)
	return (chrome["chromedriverVersion"] != nil || capabilities["moz:geckodriverVersion"] != nil) && askedLimit(capabilities, "script") == scriptLimit
}
