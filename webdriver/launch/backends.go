package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/horizon-browser/sdk/webdriver"
)

func driverCommand(found Installation, opts Options, port, dir string) *exec.Cmd {
	cmd := exec.Command(found.Driver, "--port", port)
	switch found.Backend {
	case Chromium:
		cmd.Args = []string{found.Driver, "--port=" + port}
	case Firefox:
		cmd.Args = append(cmd.Args, "--host", "127.0.0.1", "--websocket-port", "0", "--profile-root", dir)
	}
	cmd.Env = append(os.Environ(), "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1", "NO_AT_BRIDGE=1")
	// Browsers write caches and downloads under the home folder whatever their
	// profile. A window needs the real one for its display's keys, and a snap
	// needs it and the session bus to start.
	if runtime.GOOS == "linux" && !opts.Visible && found.Snap == "" {
		cmd.Env = append(cmd.Env, "HOME="+dir, "XDG_CONFIG_HOME="+dir, "XDG_CACHE_HOME="+dir, "XDG_DATA_HOME="+dir,
			"DBUS_SESSION_BUS_ADDRESS=disabled:")
	}
	return cmd
}

func capabilities(found Installation, opts Options, dir string) webdriver.Capabilities {
	caps := webdriver.Capabilities{
		"pageLoadStrategy":        "eager",
		"unhandledPromptBehavior": "ignore",
		// Drivers queue every command, DELETE too, behind a load; the default is five minutes.
		"timeouts": map[string]int{"pageLoad": 30_000, "script": 30_000, "implicit": 0},
	}
	if opts.BiDi && found.Backend != Safari {
		caps["webSocketUrl"] = true
	}
	var options map[string]any
	switch found.Backend {
	case Chromium:
		options = chromiumOptions(found, opts, dir)
		caps["browserName"], caps["goog:chromeOptions"] = "chrome", options
	case Firefox:
		options = firefoxOptions(opts)
		if opts.Proxy != "" {
			caps["proxy"] = map[string]string{"proxyType": "manual", "httpProxy": opts.Proxy, "sslProxy": opts.Proxy}
		}
		caps["browserName"], caps["moz:firefoxOptions"] = "firefox", options
	case Safari:
		caps["browserName"] = "safari"
	}
	// A snap's driver runs inside the snap, where only it knows the browser's path.
	if options != nil && found.Snap == "" {
		options["binary"] = found.Browser
	}
	return caps
}

// chromiumOptions leave out --remote-debugging-pipe, with which chromedriver
// takes a minute to notice a browser that exits at once.
func chromiumOptions(found Installation, opts Options, dir string) map[string]any {
	args := []string{
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-dev-shm-usage", // 64 MB in a container
		"--window-size=1280,900",
	}
	if !opts.Visible {
		args = append(args, "--headless", "--disable-gpu")
	}
	// Elsewhere chromedriver makes a profile for each session, in a TMPDIR that is
	// removed with it. A snap's /tmp is its own, and out of our reach.
	if found.Snap != "" {
		args = append(args, "--user-data-dir="+filepath.Join(dir, "profile"))
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to run as root with it
	}
	if opts.Proxy != "" {
		args = append(args, "--proxy-server=http://"+opts.Proxy, "--proxy-bypass-list=<-loopback>")
	}
	args = append(args, splitSwitches(os.Getenv("HORIZON_BROWSER_CHROMIUM_ARGS"))...)
	options := map[string]any{"args": append(args, opts.Args...)}
	if opts.Phone {
		options["mobileEmulation"] = map[string]any{
			"deviceMetrics": map[string]any{"width": 390, "height": 844, "pixelRatio": 3, "touch": true, "mobile": true},
		}
	}
	return options
}

var switchStart = regexp.MustCompile(`(^|\s)--`)

// splitSwitches cuts text before each "--", and leaves the spaces within values alone.
func splitSwitches(text string) (switches []string) {
	for _, word := range switchStart.Split(text, -1) {
		if word = strings.TrimSpace(word); word != "" {
			switches = append(switches, "--"+word)
		}
	}
	return switches
}

func firefoxOptions(opts Options) map[string]any {
	args := []string{}
	if !opts.Visible {
		args = append(args, "-headless")
	}
	return map[string]any{
		"args": append(args, opts.Args...),
		// What geckodriver's own defaults leave talking to the network.
		"prefs": map[string]any{
			"network.proxy.allow_hijacking_localhost":  opts.Proxy != "",
			"browser.newtabpage.enabled":               false,
			"browser.region.network.url":               "",
			"dom.push.connection.enabled":              false,
			"extensions.systemAddon.update.enabled":    false,
			"network.captive-portal-service.enabled":   false,
			"network.connectivity-service.enabled":     false,
			"telemetry.fog.test.localhost_port":        -1,
			"datareporting.healthreport.uploadEnabled": false,
		},
	}
}
