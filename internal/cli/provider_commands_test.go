package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestProviderCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files:               []string{filepath.Join("testdata", "providers.txtar")},
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			cloud := providersim.BrowserStack(providersim.Options{Hub: webdrivertest.Options{Username: "ada", Password: "right-key", PlainHTTP: true}})
			env.Defer(cloud.Close)
			env.Setenv(privatefile.RootVariable, filepath.Join(env.WorkDir, "root"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			template, err := os.ReadFile(filepath.Join(env.WorkDir, "config.yaml"))
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "config.yaml"), bytes.ReplaceAll(template, []byte("CLOUD_URL"), []byte(cloud.URL)), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exitsCommand},
	})
}
