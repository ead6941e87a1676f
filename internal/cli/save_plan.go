package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/record"
)

// savePlanFlag is --save-plan.
type savePlanFlag struct{ path string }

func (f *savePlanFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "save-plan", "", "record what the agent does in this `file`, to replay without a model: a flow if it ends in .yaml, else a JSON plan")
}

// around records the calls that use serves.
func (f *savePlanFlag) around(use func(context.Context, *host, string) error) func(context.Context, *host, string) error {
	if f.path == "" {
		return use
	}
	return func(ctx context.Context, h *host, target string) error {
		if f.path == "-" || writtenInPlace(f.path) {
			return fault.Errorf(errUsage, "--save-plan needs the name of a regular file")
		}
		if err := checkOutputs("", f.path); err != nil {
			return err
		}
		var recorder record.Recorder
		h.tools.OnCall = func(call mcpserver.Call) {
			recorder.Add(call)
			// MCP clients often kill their server. The save at the end reports any failure.
			_ = recorder.Save(f.path)
		}
		err := use(ctx, h, target)
		switch saveErr := recorder.Save(f.path); {
		case errors.Is(saveErr, record.ErrEmpty):
			fmt.Fprintf(h.app.stderr, "No plan was saved: %v.\n", saveErr)
		case saveErr != nil:
			return errors.Join(err, fault.Errorf(errOutput, "%s is not complete: %v", f.path, saveErr))
		default:
			fmt.Fprintln(h.app.stderr, "Saved the plan:", f.path)
			for _, note := range recorder.Notes() {
				fmt.Fprintln(h.app.stderr, "Note:", note)
			}
		}
		return err
	}
}
