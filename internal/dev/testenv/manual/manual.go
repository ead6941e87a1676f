// Package manual reads the README and the docs, so that tests can try their samples.
package manual

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
)

// Pages returns the text of each page by its path, such as "docs/plans.md".
func Pages(t testing.TB) map[string]string {
	t.Helper()
	root := os.DirFS(testenv.ModuleRoot(t))
	names, _ := fs.Glob(root, "docs/*.md") // the pattern is well formed
	pages := map[string]string{}
	for _, name := range append(names, "README.md") {
		text, err := fs.ReadFile(root, name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// A Sample is a fenced block.
type Sample struct{ Page, Text string }

// Samples returns the blocks that hold text and whose language matches a pattern. There must be one.
func Samples(t testing.TB, language, text string) []Sample {
	t.Helper()
	fence := regexp.MustCompile("(?ms)^```(?:" + language + ")\n(.*?)^```")
	var samples []Sample
	for name, page := range Pages(t) {
		for _, match := range fence.FindAllStringSubmatch(page, -1) {
			if strings.Contains(match[1], text) {
				samples = append(samples, Sample{name, match[1]})
			}
		}
	}
	if len(samples) == 0 {
		t.Fatalf("the manual has no %s sample with %q", language, text)
	}
	return samples
}
