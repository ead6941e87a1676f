package fault_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/horizon-browser/sdk/internal/fault"
)

func TestOutermostCodeWinsAndCausesStillMatch(t *testing.T) {
	inner := fault.Errorf(fault.Code("inner"), "read: %w", io.EOF)
	err := fmt.Errorf("step: %w", fault.Errorf(fault.Code("outer"), "open: %w", inner))

	if got := fault.CodeOf(err); got != "outer" {
		t.Errorf("code = %q, want outer", got)
	}
	if got, want := err.Error(), "step: open: read: EOF"; got != want {
		t.Errorf("message = %q, want %q", got, want)
	}
	for _, target := range []error{fault.Code("outer"), fault.Code("inner"), io.EOF} {
		if !errors.Is(err, target) {
			t.Errorf("does not match %v", target)
		}
	}
	if errors.Is(err, fault.Code("other")) {
		t.Error("matches a code that it does not hold")
	}
	if got := fault.CodeOf(io.EOF); got != "" {
		t.Errorf("code of a plain error = %q, want none", got)
	}
}
