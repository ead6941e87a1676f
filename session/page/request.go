package page

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

//go:embed script/bundle.json
var bundleJSON []byte

// scripts are script/library and script/extensions, minified by script/bundle.mjs.
type scripts struct {
	Library string
	// Extensions holds, for each rarer operation, the script that is sent with it.
	Extensions map[string]string
}

var bundle = sync.OnceValue(func() (s scripts) {
	if err := json.Unmarshal(bundleJSON, &s); err != nil {
		panic("page: the embedded scripts are damaged: " + err.Error())
	}
	return s
})

// A request is the argument of one operation of the library; see script/library/main.js.
type request struct {
	Op           string       `json:"op"`
	Target       Target       `json:"target,omitzero"`
	Patience     int64        `json:"patience,omitempty"`
	Limit        int          `json:"limit,omitempty"`
	ID           int          `json:"id,omitempty"`
	Serial       int          `json:"serial,omitempty"`
	Count        int          `json:"count,omitempty"`
	Kind         string       `json:"kind,omitempty"`
	Value        *string      `json:"value,omitempty"`
	State        WaitState    `json:"state,omitempty"`
	Text         string       `json:"text,omitempty"`
	URL          string       `json:"url,omitempty"`
	Fields       []fieldCheck `json:"fields,omitempty"`
	At           *point       `json:"at,omitempty"`
	By           *point       `json:"by,omitempty"`
	Pages        bool         `json:"pages,omitempty"`
	Hover        bool         `json:"hover,omitempty"`
	Insert       bool         `json:"insert,omitempty"`
	Secret       bool         `json:"secret,omitempty"`
	Reveal       bool         `json:"reveal,omitempty"`
	SelectorOnly bool         `json:"selectorOnly,omitempty"`

	// expression is the user's JavaScript. It becomes part of the script, as a strict CSP forbids eval.
	expression string
	// resumes marks an operation that makes sense only in a document we have called before.
	resumes bool
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// mayChangePage reports whether the operation may do more than look, focus and reveal.
func (r request) mayChangePage() bool {
	return slices.Contains([]string{"evaluate", "leave", "scrollArea", "setField"}, r.Op)
}

// script returns the source that calls the library at document[key]. With a
// prefix for its refs, it installs a missing library. Otherwise it answers in
// the library's place, without a document.
//
// chromedriver runs a script up to three times if a navigation meets it, even an
// asynchronous one. So input never travels with the library, which keeps it out
// of the next document, and has a serial, which this document accepts once.
func (r request) script(key, prefix string) string {
	otherwise := `((_,f)=>f(["{}"]))`
	if prefix != "" {
		otherwise = fmt.Sprintf("(%s)(%q,%q)", bundle().Library, key, prefix)
	} else if r.resumes {
		otherwise = `((_,f)=>f([JSON.stringify({url:location.href,title:document.title})]))`
	}
	extra := ""
	if extension, ok := bundle().Extensions[r.Op]; ok {
		extra = "," + extension
	}
	if r.expression != "" {
		extra += ",async()=>(\n" + r.expression + "\n)"
	}
	return fmt.Sprintf("(document.%s||%s)(...arguments%s)", key, otherwise, extra)
}
