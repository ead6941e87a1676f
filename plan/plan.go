// Package plan runs a list of MCP tool calls as a durable job. The list is
// JSON, or a flow: the same steps in the YAML that people write by hand.
//
//	p, err := plan.Load("checkout.yaml")
//	if err != nil {
//		return err
//	}
//	runner := planhost.Runner(host, mcpserver.Options{})
//	report, err := runner.Run(ctx, p, "ios_phone")
//
// A run checks every step against the server's tools before it makes the first
// call, and stops at the first failure. It writes its intent to disk before
// each call and the result after it, so a job that was killed can be resumed
// and no call is ever made twice. See [Runner.Run] and [Runner.Resume].
//
// The package knows only an MCP client: it imports no browser code. Package
// mcpserver/planhost connects a [Runner] to browsers.
package plan

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/flow"
	"github.com/horizon-browser/sdk/internal/textfile"
)

const (
	formatVersion    = 1
	maxBytes         = 1 << 20 // of a plan, a step's resolved arguments and a projection
	maxSteps         = 256
	maxVariables     = 32
	maxVariableBytes = 4 << 10
	maxColumns       = 32
	maxRows          = 10000
)

// A Plan is a sequence of tool calls. One built in Go is held to the same
// rules as one that is read from a file.
type Plan struct {
	// Version is 1.
	Version int `json:"version"`
	// Name is the plan's in reports. A flow always has one.
	Name string `json:"name,omitempty"`
	// Variables are the literals that {"$var": "name"} stands for. A flow has
	// none here, as its own are part of its steps; see [Plan.Set].
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
	Steps     []Step                     `json:"steps"`
	Project   *Projection                `json:"project,omitempty"`

	// source places messages in the file that the plan was read from.
	source *source
}

// A Step is one tool call.
type Step struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Arguments is a JSON object. At any depth, {"$var": "name"} stands for a
	// variable and {"$ref": "id#/pointer"} for part of an earlier step's result.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Optional passes over the step if its element does not show within a
	// second, or within its timeout_millis if it has one.
	Optional bool `json:"optional,omitempty"`
	// Source is where a flow's step was written, as "file:line:column".
	Source string `json:"source,omitempty"`
	// Baseline, on a call of browser_screenshot, fails the step unless the picture matches it.
	Baseline *Baseline `json:"baseline,omitempty"`
}

// A Projection writes part of a result to a file in the job's folder.
type Projection struct {
	// Format is "json" or "csv".
	Format string    `json:"format"`
	From   Reference `json:"from"`
	// Columns are those of a CSV file. The default is the first row's keys.
	Columns []string `json:"columns,omitempty"`
}

// A Reference selects part of a step's result.
type Reference struct {
	// Ref is a step id, "#" and an RFC 6901 pointer.
	Ref string `json:"$ref"`
}

//go:embed plan.schema.json
var schema string

// Schema returns the JSON Schema of a plan file, for editors.
func Schema() []byte { return []byte(schema) }

// Load reads the plan in a file. One that ends in .yaml or .yml is a flow.
func Load(path string) (*Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Errorf(ErrInvalid, "cannot read the plan: %w", err)
	}
	defer file.Close()
	return read(file, path)
}

// Read reads a plan of at most 1 MiB. The error lists each fault with its
// line, column and step. A text with a line "steps:" is a flow, whose includes
// are found from the working directory.
func Read(r io.Reader) (*Plan, error) { return read(r, "plan") }

func read(r io.Reader, name string) (*Plan, error) {
	text, err := textfile.Read(r, maxBytes)
	if errors.Is(err, textfile.ErrTooLarge) || errors.Is(err, textfile.ErrEncoding) {
		return nil, fault.Errorf(ErrInvalid, "%s %w", name, err)
	} else if err != nil {
		return nil, fault.Errorf(ErrInvalid, "cannot read the plan: %w", err)
	}
	// JSON is YAML too, and a plan may have any name.
	if flow.Resembles(text) || flow.HasExtension(name) && !json.Valid(text) {
		return readFlow(name, text)
	}
	return parse(&source{name: name, text: text})
}

// Validate applies the rules that need no server. [Runner.Check] applies the rest.
func (p *Plan) Validate() error {
	text, err := marshal(p, "")
	if err != nil {
		return fault.Errorf(ErrInvalid, "the plan is not JSON: %w", err)
	}
	if len(text) > maxBytes {
		return fault.Errorf(ErrInvalid, "the plan has %d bytes; the limit is 1 MiB", len(text))
	}
	_, err = parse(&source{text: text})
	return err
}

// Encode returns the text of a plan file that [Read] accepts.
func (p *Plan) Encode() ([]byte, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	text, err := marshal(p, "  ")
	if err != nil || len(text) <= maxBytes {
		return text, err
	}
	return marshal(p, "") // the indentation alone took it over the limit
}

// Set gives a declared variable another value. If the variable is a string,
// value is taken as it is, so "007" stays text; otherwise value is JSON.
// A flow's variables are all text, and its Steps are compiled anew.
func (p *Plan) Set(name, value string) error {
	if !slices.Contains(p.declared(), name) {
		return fault.Errorf(ErrInvalid, "the plan has no variable %q%s", name, hint(name, p.declared()))
	} else if p.flow() != nil {
		return p.setInFlow(name, value)
	}
	encoded := json.RawMessage(value)
	if strings.HasPrefix(strings.TrimSpace(string(p.Variables[name])), `"`) {
		encoded = quote(value)
	}
	parsed, err := parseNode(encoded)
	if err != nil {
		return fault.Errorf(ErrInvalid, "variable %q is not a string in the plan, so its value must be JSON: %w", name, err)
	}
	if problem := variableProblem(parsed); problem != "" {
		return fault.Errorf(ErrInvalid, "variable %q %s", name, problem)
	}
	p.Variables[name] = parsed.compact()
	return nil
}

// arguments returns the step's arguments, of a plan that has been validated.
func (s Step) arguments() *node {
	if n, err := parseNode(s.Arguments); err == nil && n.isObject() {
		return n
	}
	return &node{raw: []byte("{}"), members: map[string]*node{}}
}
