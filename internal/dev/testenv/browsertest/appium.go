package browsertest

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/driverproc"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// standIns are embedded so that a change to one voids cached test results.
//
//go:embed appium
var standIns embed.FS

// python is the system's, as only that one sees the system's GTK bindings.
const python = "/usr/bin/python3"

// An appiumStack is a real Appium server with one real driver, and a script
// that puts stand-ins where the driver would reach for a phone.
type appiumStack struct {
	project string // the folder in .ci that pins the versions
	driver  string // its npm package
	script  string
	phone   func(testing.TB) (env []string) // finds the programs that the script needs
}

var appiumStacks = map[Engine]appiumStack{
	AppiumIOS:     {"appium", "appium-xcuitest-driver", "ios.mjs", findIPhone},
	AppiumIOS7:    {"appium2", "appium-xcuitest-driver", "ios.mjs", findIPhone},
	AppiumAndroid: {"appium", "appium-uiautomator2-driver", "android.mjs", findPixel},
}

func (s appiumStack) start(t testing.TB, proxy string) (url string, stop func() error) {
	t.Helper()
	node := testenv.Program(t, "node")
	packages := []string{"appium", s.driver, "ws"}
	project := testenv.NodeProjectIn(t, s.project, packages...)
	env := append(s.phone(t), "PHONE_PROXY="+proxy, "APPIUM_LOG="+os.Getenv("HORIZON_BROWSER_APPIUM_LOG"))

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	process, err := driverproc.Start(ctx, "", func(port, dir string) *exec.Cmd {
		cmd := exec.Command(node, s.script, port)
		cmd.Dir, cmd.Err = dir, furnish(dir, project, packages)
		cmd.Env = slices.Concat(privateDesktop(dir), env, []string{"APPIUM_HOME=" + dir})
		return cmd
	})
	if err != nil {
		t.Fatalf("starting Appium: %v", err)
	}
	return process.URL, func() error {
		if t.Failed() {
			t.Logf("Appium's last output (HORIZON_BROWSER_APPIUM_LOG names a file for all of it):\n%s", process.Output())
		}
		return process.Stop()
	}
}

// furnish makes dir an Appium home. Packages are linked one by one, because
// Appium writes into node_modules and loads every driver that it finds there.
func furnish(dir, project string, packages []string) error {
	scripts, err := fs.Sub(standIns, "appium")
	if err != nil {
		return err
	}
	err = errors.Join(os.CopyFS(dir, scripts), os.Mkdir(filepath.Join(dir, "node_modules"), 0o700))
	for _, name := range packages {
		err = errors.Join(err, os.Symlink(filepath.Join(project, "node_modules", name), filepath.Join(dir, "node_modules", name)))
	}
	return err
}

func findIPhone(t testing.TB) []string {
	t.Helper()
	testenv.Program(t, "Xvfb")
	testenv.Program(t, "xdotool")
	if exec.Command(python, "-c", "import gi; gi.require_version('WebKit2', '4.1')").Run() != nil {
		testenv.Missing(t, "WebKitGTK's Python binding")
	}
	return []string{"PYTHON=" + python}
}

func findPixel(t testing.TB) []string {
	t.Helper()
	Require(t, launch.Chromium)
	found, err := launch.Find(launch.Options{Backend: launch.Chromium})
	if err != nil {
		t.Fatal(err)
	}
	return []string{"CHROMEDRIVER=" + found.Driver, "CHROMIUM=" + found.Browser, "CHROMIUM_ARG=" + LoopbackOnly}
}
