package flow

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var tolerance = &shape{Type: "object", AdditionalProperties: new(false), Properties: map[string]*shape{
	"pixels": {Type: "integer", Description: "How many may differ."},
	"shade":  {Type: "integer", Description: "How far red, green or blue may be off, out of 255. The default is 8."},
}}

// withBaseline adds to browser_screenshot's arguments those that are the runner's, which does the comparing.
func withBaseline(tool *shape) *shape {
	own := *tool
	own.Properties = maps.Clone(tool.Properties)
	delete(own.Properties, "copy_to_clipboard")
	own.Properties["baseline"] = &shape{Type: "string", Description: "Names the picture to compare with, in the folder FLOW.screenshots."}
	own.Properties["tolerance"] = tolerance
	return &own
}

// baseline writes that of the step at key, and returns the arguments that are left for the tool.
func (s scope) baseline(key *yaml.Node, arguments entries) entries {
	name := arguments.get("baseline")
	if name == nil {
		s.fail(key, `screenshot needs a name for its picture, as in "screenshot: cart" or {baseline: cart, full_page: true}`)
	} else {
		s.write(",")
		s.mark(name)
		s.write(`"baseline":{"dir":`, quote(strings.TrimSuffix(s.rootPath, filepath.Ext(s.rootPath))+".screenshots"), `,"name":`)
		s.scalar(name, "baseline", &shape{Type: "string"})
		if n := arguments.get("tolerance"); n != nil {
			s.write(`,"tolerance":`)
			s.value(n, "tolerance", tolerance, 0)
		}
		s.write("}")
	}
	return slices.DeleteFunc(arguments, func(e entry) bool { return e.key.Value == "baseline" || e.key.Value == "tolerance" })
}
