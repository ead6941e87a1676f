package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func TestDemo(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	var out strings.Builder
	if err := run(t.Context(), t.TempDir(), &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	end := regexp.MustCompile(`(?s)expect: Thank you +\d+ ms  ok.*emulated.* 1 order .* 0 sessions left open\nReport +(.+html)\nScreenshot +(.+png)\n$`).FindStringSubmatch(out.String())
	if end == nil {
		t.Fatalf("the demo printed:\n%s", &out)
	}
	for _, path := range end[1:] {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}
