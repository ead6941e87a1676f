package launch

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/horizon-browser/sdk/internal/fault"
)

// An Installation is a browser and its driver on this machine.
type Installation struct {
	Backend Backend `json:"backend"`
	Browser string  `json:"browser"`
	Driver  string  `json:"driver"`
	// Snap names the snap that confines the browser, as on Ubuntu, or is empty.
	Snap string `json:"snap,omitempty"`
}

// A program is a browser or a driver to look for.
type program struct {
	title    string
	variable string   // overrides the search
	names    []string // on PATH, or absolute after environment expansion
	install  map[string]string
}

var programs = map[Backend]struct{ browser, driver program }{
	Chromium: {
		program{"Chromium or Chrome", "HORIZON_BROWSER_CHROMIUM", []string{
			"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
			"/Applications/Chromium.app/Contents/MacOS/Chromium",
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
			`${ProgramFiles}\Google\Chrome\Application\chrome.exe`,
			`${LocalAppData}\Google\Chrome\Application\chrome.exe`,
		}, map[string]string{
			"linux":   "`apt install chromium chromium-driver` on Debian or `snap install chromium` on Ubuntu",
			"darwin":  "`brew install --cask google-chrome chromedriver`",
			"windows": "`winget install Google.Chrome Chromium.ChromeDriver`",
		}},
		program{"chromedriver", "HORIZON_BROWSER_CHROMEDRIVER", []string{"chromedriver", "chromium.chromedriver"}, map[string]string{
			"linux":   "`apt install chromium-driver` on Debian or `apt install chromium-chromedriver` on Ubuntu",
			"darwin":  "`brew install --cask chromedriver`",
			"windows": "`winget install Chromium.ChromeDriver`",
		}},
	},
	Firefox: {
		program{"Firefox", "HORIZON_BROWSER_FIREFOX", []string{
			"firefox-esr", "firefox",
			"/Applications/Firefox.app/Contents/MacOS/firefox",
			`${ProgramFiles}\Mozilla Firefox\firefox.exe`,
		}, map[string]string{
			"linux":   "`apt install firefox-esr` on Debian or `snap install firefox` on Ubuntu",
			"darwin":  "`brew install --cask firefox`",
			"windows": "`winget install Mozilla.Firefox`",
		}},
		program{"geckodriver", "HORIZON_BROWSER_GECKODRIVER", []string{"geckodriver", "firefox.geckodriver"}, map[string]string{
			"linux":   "a release from https://github.com/mozilla/geckodriver or `cargo install geckodriver`",
			"darwin":  "`brew install geckodriver`",
			"windows": "`winget install Mozilla.GeckoDriver`",
		}},
	},
	Safari: {
		program{"Safari", "HORIZON_BROWSER_SAFARI", []string{"/Applications/Safari.app/Contents/MacOS/Safari"}, nil},
		program{"safaridriver", "HORIZON_BROWSER_SAFARIDRIVER", []string{"safaridriver"}, nil},
	},
}

// Find returns the browser and driver that [Start] would use, and starts
// nothing. Its error says what to install.
func Find(opts Options) (Installation, error) {
	if err := checkOptions(opts); err != nil {
		return Installation{}, err
	}
	found, err := findBackend(cmp.Or(opts.Backend, Chromium), opts)
	// A mistyped setting must be reported, not answered with another browser.
	chromium := programs[Chromium]
	chosen := opts.Backend != "" || opts.Phone || os.Getenv(chromium.browser.variable)+os.Getenv(chromium.driver.variable) != ""
	if err != nil && !chosen {
		if firefox, err := findBackend(Firefox, opts); err == nil {
			return firefox, nil
		}
	}
	return found, err
}

func checkOptions(opts Options) error {
	_, known := programs[opts.Backend]
	switch {
	case opts.Backend == "" && opts.Browser+opts.Driver != "":
		return fault.Errorf(ErrUnsupportedBackend, "a browser or driver path needs a backend; choose chromium, firefox or safari")
	case opts.Backend == "":
	case !known:
		return fault.Errorf(ErrUnsupportedBackend, "unknown backend %q; choose chromium, firefox or safari", opts.Backend)
	case opts.Phone && opts.Backend != Chromium:
		return fault.Errorf(ErrUnsupportedBackend, "%s cannot emulate a phone; choose chromium", opts.Backend)
	case opts.Backend == Safari && runtime.GOOS != "darwin":
		return fault.Errorf(ErrUnsupportedBackend, "a local Safari needs macOS; choose chromium or firefox, or a remote target")
	case opts.Backend == Safari && !opts.Visible:
		return fault.Errorf(ErrUnsupportedBackend, "Safari has no headless mode; ask for a visible browser")
	}
	return nil
}

func findBackend(backend Backend, opts Options) (Installation, error) {
	browser, err := programs[backend].browser.find(opts.Browser)
	if err != nil {
		return Installation{}, err
	}
	driver, err := programs[backend].driver.find(opts.Driver)
	if err != nil {
		return Installation{}, err
	}
	return Installation{backend, browser, driver, snapOf(browser)}, nil
}

func (p program) find(chosen string) (string, error) {
	if chosen = cmp.Or(chosen, os.Getenv(p.variable)); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fault.Errorf(ErrUnavailable, "cannot use the chosen %s: %w; correct the option or %s", p.title, err, p.variable)
		}
		return filepath.Abs(path)
	}
	for _, name := range p.names {
		if path, err := exec.LookPath(os.ExpandEnv(name)); err == nil {
			return path, nil
		}
	}
	return "", fault.Errorf(ErrUnavailable, "%s is not installed; get it with %s, or set %s to its path",
		p.title, cmp.Or(p.install[runtime.GOOS], "this system's package manager"), p.variable)
}

var snapCommand = regexp.MustCompile(`(?m)^(?:\s*exec\s+"?\S*|\S*)/snap/bin/([a-z0-9-]+)`)

// snapOf returns the snap that a program runs: /snap/bin/NAME itself, or
// Ubuntu's script in /usr/bin that executes it.
func snapOf(path string) string {
	if match := snapCommand.FindStringSubmatch(path); match != nil {
		return match[1]
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 16<<10)) // what cannot be read is no script
	if match := snapCommand.FindSubmatch(head); match != nil {
		return string(match[1])
	}
	return ""
}
