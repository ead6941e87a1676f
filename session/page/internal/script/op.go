// Package script is the connection to the script that session/page puts into
// each document. It installs what a document lacks, enters frames, and carries
// typed operations, several in a request if need be.
//
// The operations are the exports of js/operations. Their replies come from the
// page, which can forge them, so nothing in one is trusted beyond that page.
package script

import "slices"

//go:generate node bundle.mjs

// An Op is an operation with arguments A and result R.
type Op[A, R any] struct {
	// Name is that of the exported function.
	Name string
	// Once marks an operation that changes the page. It is never sent again,
	// and it reports a [Failure] only before it has changed anything.
	Once bool
	// Reveals says that the frames around the target must be in view and uncovered.
	Reveals bool
}

// None stands for no arguments, or no result.
type None struct{}

// A Call is an operation with its arguments, and the place for its result.
type Call struct {
	Op     string `json:"op"`
	Target Target `json:"target,omitzero"`
	Args   any    `json:"args,omitempty"`
	// Ahead is set by [Call.Early].
	Ahead *int64 `json:"ahead,omitempty"`

	once, reveals bool
	watches       bool
	result        any
	frame         string
	expression    string
	// needs names the rarer functions that it uses; see rare in js/lib/targets.js.
	needs []string
}

// On returns a call for target. result may be nil.
func (op Op[A, R]) On(target Target, args A, result *R) Call {
	call := Call{Op: op.Name, Target: target, once: op.Once, reveals: op.Reveals, needs: target.needs()}
	if _, none := any(args).(None); !none {
		call.Args = args
	}
	if result != nil {
		call.result = result
	}
	return call
}

// With returns a call without a target.
func (op Op[A, R]) With(args A, result *R) Call { return op.On(Target{}, args, result) }

// InFrame returns c for the document of the cross-origin frame of that ref.
func (c Call) InFrame(ref string) Call {
	c.frame = ref
	return c
}

// Needing returns c with a rarer function that it is sure to use, which saves the page asking for it.
func (c Call) Needing(name string) Call {
	c.needs = append(slices.Clip(c.needs), name)
	return c
}

// WithExpression returns c with the user's JavaScript, which the operation gets
// as a function. It becomes part of the script, as a strict CSP forbids eval.
func (c Call) WithExpression(source string) Call {
	c.expression = source
	return c
}

// Ping shows which document is there, and installs the runtime in it.
var Ping = Op[None, None]{Name: "ping"}.With(None{}, nil)
