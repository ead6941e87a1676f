package cli

import (
	"context"
	"fmt"

	"github.com/horizon-browser/sdk/internal/devicecheck"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session"
)

// checkDevice is `doctor --device`.
func (a *app) checkDevice(ctx context.Context, target string, asJSON bool) error {
	if target == "" {
		return fault.Errorf(errUsage, "--device needs the name of a target")
	}
	fmt.Fprintf(a.stderr, "This opens one session on %s, which the provider bills. It can take a few minutes.\n", printable(target))
	opts, err := a.browserOptions()
	if err != nil {
		return err
	}
	report, err := devicecheck.Run(ctx, target, opts)
	if err != nil {
		if note := session.ProviderNote(err); note != "" {
			fmt.Fprintln(a.stderr, "The provider said:", printable(note))
		}
		return err
	}
	report.Program = version()
	if asJSON {
		err = printJSON(a.stdout, report)
	} else {
		findings := []finding{{"allocation", verdictOK, report.Device.String()}}
		for _, result := range report.Results {
			findings = append(findings, finding{result.Check, verdict(result.Status), result.Detail})
		}
		err = a.printFindings(findings, false)
	}
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return &exitError{code: exitInterrupted}
	case !report.Passed():
		return &exitError{code: exitFailure}
	}
	return nil
}
