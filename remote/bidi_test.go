package remote_test

import (
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/remote"
)

func TestBiDiIsTrueOrFalse(t *testing.T) {
	const head = "browser: {remote: {providers: {grid: {endpoint: 'https://grid.test'}}, targets: {desk: {provider: grid, browser_name: chrome, platform_name: linux, bidi: "
	for value, want := range map[string]bool{"true": true, "True": true, "false": false} {
		if config, err := remote.Parse([]byte(head + value + "}}}}")); err != nil || config.Targets["desk"].BiDi != want {
			t.Errorf("bidi: %s gives %+v, %v", value, config.Targets, err)
		}
	}
	for _, value := range []string{"yes", "1", "[true]"} {
		if _, err := remote.Parse([]byte(head + value + "}}}}")); err == nil || !strings.Contains(err.Error(), "true or false") {
			t.Errorf("bidi: %s gives %v", value, err)
		}
	}
}
