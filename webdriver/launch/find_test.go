//go:build unix

package launch

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// install makes PATH a folder of these scripts.
func install(t *testing.T, scripts map[string]string) (dir string) {
	if runtime.GOOS != "linux" {
		t.Skip("browsers in /Applications cannot be hidden")
	}
	dir = t.TempDir()
	t.Setenv("PATH", dir)
	for _, pair := range programs {
		t.Setenv(pair.browser.variable, "")
		t.Setenv(pair.driver.variable, "")
	}
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFind(t *testing.T) {
	const all = "google-chrome chromedriver firefox geckodriver"
	for _, c := range []struct {
		installed string
		opts      Options
		want      string // the browser, or a part of the message
		err       error
	}{
		{all, Options{}, "google-chrome", nil},
		{all, Options{Backend: Firefox}, "firefox", nil},
		{all + " canary", Options{Backend: Chromium, Browser: "canary"}, "canary", nil},
		{"chromium firefox geckodriver", Options{}, "firefox", nil},
		{"chromium firefox geckodriver", Options{Phone: true}, "apt install chromium-driver", ErrUnavailable},
		{"firefox", Options{}, "apt install chromium chromium-driver", ErrUnavailable},
		{"firefox", Options{Backend: Firefox}, "HORIZON_BROWSER_GECKODRIVER", ErrUnavailable},
		{all, Options{Backend: Chromium, Driver: "/no/such/driver"}, "/no/such/driver", ErrUnavailable},
		{all, Options{Driver: "geckodriver"}, "needs a backend", ErrUnsupportedBackend},
		{all, Options{Backend: "edge"}, `"edge"`, ErrUnsupportedBackend},
		{all, Options{Backend: Firefox, Phone: true}, "choose chromium", ErrUnsupportedBackend},
		{all, Options{Backend: Safari, Visible: true}, "macOS", ErrUnsupportedBackend},
	} {
		scripts := map[string]string{}
		for name := range strings.FieldsSeq(c.installed) {
			scripts[name] = ""
		}
		install(t, scripts)
		found, err := Find(c.opts)
		if !errors.Is(err, c.err) || err == nil && filepath.Base(found.Browser) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v among %s: %+v, %v; want %q", c.opts, c.installed, found, err, c.want)
		}
	}
}

func TestMistypedSettingIsNotAnsweredWithFirefox(t *testing.T) {
	install(t, map[string]string{"firefox": "", "geckodriver": ""})
	t.Setenv("HORIZON_BROWSER_CHROMIUM", "chromum")
	if found, err := Find(Options{}); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "chromum") {
		t.Errorf("%+v, %v", found, err)
	}
}

func TestSnapGetsAProfileItCanReach(t *testing.T) {
	install(t, map[string]string{
		"chromium-browser": "if ! [ -x /snap/bin/chromium ]; then exit 1; fi\nexec /snap/bin/chromium \"$@\"\n", "chromedriver": "",
		"firefox": "# unlike /snap/bin/firefox\nexec /opt/firefox\n", "geckodriver": "",
	})
	home := t.TempDir()
	t.Setenv("HOME", home)
	found, err := Find(Options{})
	if err != nil {
		t.Fatal(err)
	}
	parent, err := profileParent(found, filepath.Join(home, ".horizon"))
	if parent != filepath.Join(home, "snap", "chromium", "common") {
		t.Errorf("profile in %q, %v", parent, err)
	}
	options := capabilities(found, Options{}, parent)["goog:chromeOptions"].(map[string]any)
	if options["binary"] != nil || !slices.Contains(options["args"].([]string), "--user-data-dir="+filepath.Join(parent, "profile")) {
		t.Errorf("options %v", options)
	}
	if found, _ := Find(Options{Backend: Firefox}); found.Snap != "" || snapOf("/snap/bin/firefox") != "firefox" {
		t.Errorf("Firefox is %+v", found)
	}
}

func TestDriverThatExitsIsQuotedAndLeavesNothing(t *testing.T) {
	install(t, map[string]string{"chromium": "", "chromedriver": "echo 'libnss3.so: cannot open' >&2; exit 127"})
	dir := t.TempDir()
	if _, err := Start(t.Context(), Options{Dir: dir}); !errors.Is(err, ErrStartFailed) || !strings.Contains(err.Error(), "libnss3.so") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func TestSplitSwitches(t *testing.T) {
	got := splitSwitches(" --rules=MAP * ~NOTFOUND, EXCLUDE a--b\n --lang=nb ")
	if want := []string{"--rules=MAP * ~NOTFOUND, EXCLUDE a--b", "--lang=nb"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
