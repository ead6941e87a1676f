package script

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

//go:embed bundle.json
var bundleJSON []byte

// A bundle is the modules of js, as bundle.mjs split and minified them.
type bundle struct {
	// Parts holds the source of each part, by name.
	Parts map[string]string
	// Operations lists the parts that each operation needs, in the order in which they load.
	Operations map[string][]string
}

var bundled = sync.OnceValue(func() (b bundle) {
	if err := json.Unmarshal(bundleJSON, &b); err != nil {
		panic("script: the embedded bundle is damaged: " + err.Error())
	}
	return b
})

func runtimeParts() []string { return bundled().Operations["install"] }

// partsFor returns the parts that calls need beyond the runtime and those present.
func partsFor(calls []Call, present []string) (parts []string) {
	for _, call := range calls {
		for _, name := range append([]string{call.Op}, call.needs...) {
			for _, part := range bundled().Operations[name] {
				if !slices.Contains(runtimeParts(), part) && !slices.Contains(present, part) && !slices.Contains(parts, part) {
					parts = append(parts, part)
				}
			}
		}
	}
	return parts
}

// isSmall reports whether sending calls with all that they need costs less than a second request might.
func isSmall(calls []Call) bool {
	size := 0
	for _, part := range partsFor(calls, nil) {
		size += len(bundled().Parts[part])
	}
	return size < 1500
}

// What answers in a document without the runtime. The second also says which document that is.
const (
	sayAbsent         = `((_,f)=>f(['{}']))`
	sayAbsentAndWhere = `((_,f)=>f([JSON.stringify({url:document.URL,title:document.title,age:(_=performance).now(),shown:Date.now()-_.timing.domLoading})]))`
)

// installer returns an expression that installs the runtime at document[key].
func installer(key, id string) string {
	var loads strings.Builder
	for _, part := range runtimeParts() {
		fmt.Fprintf(&loads, "p.%s=%s(p),", part, bundled().Parts[part])
	}
	return fmt.Sprintf("(p=>(%sp.%s.install('%s','%s',p)))({})", loads.String(), runtimeParts()[len(runtimeParts())-1], key, id)
}

// source returns the script that calls the runtime, or otherwise if there is none.
func source(key, otherwise string, parts []string, expression string) string {
	added := make([]string, len(parts))
	for i, part := range parts {
		added[i] = part + ":" + bundled().Parts[part]
	}
	if expression != "" {
		expression = ",async()=>(\n" + expression + "\n)"
	}
	return fmt.Sprintf("(document.%s||%s)(...arguments,{%s}%s)", key, otherwise, strings.Join(added, ","), expression)
}
