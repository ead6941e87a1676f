package promises

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
)

const module = "github.com/horizon-browser/sdk"

var update = flag.Bool("update", false, "add new exported names to testdata/api.txt")

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = testenv.ModuleRoot(t), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(out))
}

func publicPackages(t *testing.T) []string {
	return slices.DeleteFunc(goList(t, "./..."), regexp.MustCompile(`/(internal|examples)/`).MatchString)
}

// importerOf loads the compiled packages at paths.
func importerOf(t *testing.T, paths []string) types.Importer {
	exports := map[string]string{}
	for _, line := range goList(t, append([]string{"-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}"}, paths...)...) {
		path, file, _ := strings.Cut(line, "=")
		exports[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

// exportedAPI returns a line for each exported name, without parameter names, which callers never see.
func exportedAPI(t *testing.T) []string {
	paths := publicPackages(t)
	load := importerOf(t, paths)
	var lines []string
	for _, path := range paths {
		pkg, err := load.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, strings.TrimPrefix(path, module+"/")+": "+line)
				}
			}
		}
	}
	return lines
}

func describe(object types.Object) []string {
	text := func(t types.Type) string {
		return types.TypeString(unnamed(t), func(p *types.Package) string {
			if p == object.Pkg() {
				return ""
			}
			return strings.TrimPrefix(p.Path(), module+"/")
		})
	}
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, text(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{"var " + name + " " + text(object.Type())}
	case *types.Func:
		return []string{name + " " + text(object.Type())}
	}
	var lines []string
	switch underlying := object.Type().Underlying().(type) {
	case *types.Interface: // on one line, since a new method breaks its implementations
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+" "+text(method.Type()))
		}
		return []string{"type " + name + " interface { " + strings.Join(methods, "; ") + " }"}
	case *types.Struct:
		lines = append(lines, "type "+name+" struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" "+text(field.Type()))
			}
		}
	default:
		lines = append(lines, "type "+name+" "+text(underlying))
	}
	onValue := types.NewMethodSet(object.Type())
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if m := method.Obj(); m.Exported() && len(method.Index()) == 1 {
			receiver := "*" + name
			if onValue.Lookup(m.Pkg(), m.Name()) != nil {
				receiver = name
			}
			lines = append(lines, "("+receiver+")."+m.Name()+" "+text(method.Type()))
		}
	}
	return lines
}

func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok || signature.TypeParams() != nil {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}

// TestAPIIsFrozen fails when a released name disappears or changes. -update only ever adds.
func TestAPIIsFrozen(t *testing.T) {
	const file = "testdata/api.txt"
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	current := exportedAPI(t)
	for _, line := range released {
		if !slices.Contains(current, line) {
			t.Errorf("gone or changed, which breaks users: %s", line)
		}
	}
	for _, line := range current {
		if strings.Contains(line, "internal/") {
			t.Errorf("users cannot name an internal type: %s", line)
		}
		if !*update && !slices.Contains(released, line) {
			t.Errorf("new, and a promise once released; if that is meant, run with -update: %s", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(file, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestProgramsLinkOnlyWhatTheyUse(t *testing.T) {
	const heavy = "redis|cobra|modelcontextprotocol"
	for packages, unwanted := range map[string]string{
		"./session ./remote/browserstack": heavy + "|keyring|godbus",
		"./session/browser":               heavy,
		"./webdriver":                     `^github\.com/[^h]|^golang\.org|yaml`,
	} {
		linked := goList(t, append([]string{"-deps"}, strings.Fields(packages)...)...)
		if i := slices.IndexFunc(linked, regexp.MustCompile(unwanted).MatchString); i >= 0 {
			t.Errorf("%s links %s", packages, linked[i])
		}
	}
}
