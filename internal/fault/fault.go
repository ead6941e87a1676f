// Package fault gives every failure of the SDK a stable code.
//
// A public package declares a sentinel for each code and builds its errors
// from them:
//
//	var ErrNoSuchElement error = fault.Code("no_such_element")
//
//	return fault.Errorf(ErrNoSuchElement, "nothing matches %s; take a new snapshot", target)
package fault

import (
	"errors"
	"fmt"
	"slices"
)

// Code is a sentinel error. Equal codes match under [errors.Is], whichever
// package declares them.
type Code string

func (c Code) Error() string { return string(c) }

// Code returns the stable name of the failure.
func (c Code) Code() string { return string(c) }

// Errorf formats an error that has the code of sentinel, and that matches
// sentinel and each %w operand under [errors.Is]. The message leaves the code
// out, because the CLI and the tools each print it in their own form.
func Errorf(sentinel error, format string, args ...any) error {
	return &coded{sentinel: sentinel, detail: fmt.Errorf(format, args...)}
}

// CodeOf returns the outermost code in err's tree, or "" if there is none.
func CodeOf(err error) string {
	var c interface{ Code() string }
	if errors.As(err, &c) {
		return c.Code()
	}
	return ""
}

// Codes returns every code in err's tree, outermost first, each once.
func Codes(err error) (codes []string) {
	var visit func(error)
	visit = func(err error) {
		if c, ok := err.(interface{ Code() string }); ok && c.Code() != "" && !slices.Contains(codes, c.Code()) {
			codes = append(codes, c.Code())
		}
		if many, ok := err.(interface{ Unwrap() []error }); ok {
			for _, inner := range many.Unwrap() {
				visit(inner)
			}
		} else if inner := errors.Unwrap(err); inner != nil {
			visit(inner)
		}
	}
	visit(err)
	return codes
}

type coded struct{ sentinel, detail error }

func (e *coded) Error() string   { return e.detail.Error() }
func (e *coded) Code() string    { return CodeOf(e.sentinel) }
func (e *coded) Unwrap() []error { return []error{e.sentinel, e.detail} }
