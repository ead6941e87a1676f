package promises

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/manual"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// surroundings are what a sample may take for granted.
const surroundings = `
var (
	ctx context.Context
	t *testing.T
	p *page.Page
	err error
	config remote.Config
	shopURL, user, key string
)
`

var declaration = regexp.MustCompile(`^(func|var|type) \w+(\(| sessiontest| struct| = )`)

func sampleImports(t *testing.T) []string {
	return append(publicPackages(t), "context", "errors", "fmt", "io", "log", "log/slog", "net/http", "os", "testing", "time")
}

// sourceFile puts the imports that body needs in front of it.
func sourceFile(paths []string, body string) string {
	file := "package sample\n"
	for _, p := range paths {
		if regexp.MustCompile(`[^\w.]` + path.Base(p) + `\.[A-Z]`).MatchString(body) {
			file += fmt.Sprintf("import %q\n", p)
		}
	}
	return file + body
}

// TestGoSamplesCompile covers the fragments too, which name hosts that no test may contact.
func TestGoSamplesCompile(t *testing.T) {
	paths := sampleImports(t)
	load := importerOf(t, paths)
	for _, sample := range manual.Samples(t, "go", "") {
		body := sample.Text
		if !declaration.MatchString(body) {
			body = "func _() error {\n" + body + "\nreturn nil\n}"
		}
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, sample.Page, sourceFile(paths, surroundings+body), 0)
		if err != nil {
			t.Error(err)
			continue
		}
		config := types.Config{Importer: load, Error: func(err error) {
			if problem, _ := errors.AsType[types.Error](err); !problem.Soft { // a fragment may leave a variable unused
				t.Error(err)
			}
		}}
		_, _ = config.Check("sample", files, []*ast.File{file}, nil)
	}
}

// TestGoSamplesRun runs the whole functions of the README and the pages on the Go API and suites on a real browser.
func TestGoSamplesRun(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	shop := fixture.Start()
	defer shop.Close()
	body := fmt.Sprintf("const shopURL = %q\nfunc TestRun(t *testing.T) { if err := run(t.Context()); err != nil { t.Fatal(err) } }\n", shop.URL+"/shop/")
	for _, sample := range manual.Samples(t, "go", "func ") {
		if slices.Contains([]string{"README.md", "docs/go-api.md", "docs/suites.md"}, sample.Page) {
			body += sample.Text
		}
	}
	// The overlay makes the file a part of this module without writing into it.
	dir, root := t.TempDir(), testenv.ModuleRoot(t)
	inModule, source, overlay := filepath.Join(root, "sample_test.go"), filepath.Join(dir, "sample.go"), filepath.Join(dir, "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {inModule: source}})
	for name, text := range map[string]string{source: sourceFile(sampleImports(t), body), overlay: string(replace)} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("go", "test", "-v", "-vet=off", "-overlay", overlay, inModule)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "HORIZON_BROWSER_ROOT="+dir, "HORIZON_BROWSER_TARGET=", "TARGET=", "HORIZON_BROWSER_CHROMIUM_ARGS="+browsertest.LoopbackOnly)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS: TestCart") {
		t.Errorf("%v\n%s", err, out)
	}
}
