package sessiontest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

var unsafeInFileName = regexp.MustCompile(`[^\w-]+`)

// keepEvidence saves what the page shows. It only logs its own failures, since the test has failed already.
func keepEvidence(t testing.TB, b *browser.Browser, root string) {
	dir, err := evidenceDir(root, t.Name())
	if err != nil {
		t.Logf("sessiontest: no evidence was kept: %v", err)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
	defer cancel()
	if dialog, err := b.DismissDialog(ctx); err == nil {
		t.Logf("sessiontest: a dialog was open: %q", dialog.Text)
	}
	frame, errScreenshot := b.Screenshot(ctx)
	if errScreenshot == nil {
		errScreenshot = privatefile.Write(filepath.Join(dir, "screenshot.png"), frame.PNG)
	}
	outline, errOutline := b.Outline(ctx, page.OutlineOptions{MaxBytes: 1 << 20})
	if errOutline == nil {
		text := fmt.Appendf(nil, "%s\n%s\n\n%s\n", redact.URL(outline.URL), outline.Title, outline.Text)
		errOutline = privatefile.Write(filepath.Join(dir, "outline.txt"), text)
	}
	t.Logf("sessiontest: evidence is in %s", dir)
	if err := errors.Join(errScreenshot, errOutline); err != nil {
		t.Logf("sessiontest: some of it is missing: %v", err)
	}
}

func evidenceDir(root, test string) (string, error) {
	root, err := privatefile.Root(root)
	if err != nil {
		return "", err
	}
	parent := cmp.Or(os.Getenv("HORIZON_BROWSER_EVIDENCE"), filepath.Join(root, "test-evidence"))
	if err := privatefile.MkdirAll(parent); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, fmt.Sprintf("%.100s-", unsafeInFileName.ReplaceAllString(test, "_")))
}
