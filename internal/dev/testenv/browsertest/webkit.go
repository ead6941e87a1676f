package browsertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/driverproc"
)

// underXvfb runs its arguments on a display of their own, as WebKitGTK has no
// headless mode. Unlike xvfb-run it leaves no lock or socket file when killed,
// and two starts cannot pick the same display.
const underXvfb = `Xvfb -displayfd 1 -nolisten unix -nolisten tcp -noreset -screen 0 1280x1024x24 |
	{ read -r display && DISPLAY=:$display exec "$@"; }`

func startWebKit(t testing.TB) (url string, capabilities map[string]any, stop func() error) {
	t.Helper()
	driver := testenv.Program(t, "WebKitWebDriver")
	testenv.Program(t, "Xvfb")
	browsers, _ := filepath.Glob("/usr/lib*/*/webkit*gtk-*/MiniBrowser")
	if len(browsers) == 0 {
		testenv.Missing(t, "WebKitGTK's MiniBrowser")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	process, err := driverproc.Start(ctx, "", func(port, dir string) *exec.Cmd {
		cmd := exec.Command("/bin/sh", "-c", underXvfb, "sh", driver, "--host=127.0.0.1", "--port="+port)
		cmd.Env = privateDesktop(dir)
		return cmd
	})
	if err != nil {
		t.Fatalf("starting WebKitWebDriver: %v", err)
	}
	return process.URL, map[string]any{
		"timeouts":                 map[string]int{"pageLoad": 30_000},
		"webkitgtk:browserOptions": map[string]any{"binary": browsers[0], "args": []string{"--automation"}},
	}, process.Stop
}

// privateDesktop is an environment in which GTK reaches nothing of the user's.
func privateDesktop(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_RUNTIME_DIR=" + home, "LANG=C.UTF-8",
		"DBUS_SESSION_BUS_ADDRESS=disabled:", "NO_AT_BRIDGE=1", "GSETTINGS_BACKEND=memory",
	}
}
