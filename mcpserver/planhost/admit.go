package planhost

import (
	"encoding/json"
	"fmt"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/plan"
)

// admit refuses a target or a secret that the host lacks, since its step would
// fail only once a device is paid for.
func admit(host *panel.Host, p *plan.Plan, target string) error {
	if err := host.CheckTarget(target); err != nil {
		return fault.Errorf(plan.ErrInvalid, "%w", err)
	}
	for i, step := range p.Steps {
		label := fmt.Sprintf("step %d (%s)", i+1, step.ID)
		if step.Source != "" {
			label = step.Source + ": " + label
		}
		switch step.Tool {
		case "browser_act", "browser_http_auth":
			name := textArgument(p, step, "secret")
			if _, err := host.Secret(name); err != nil && name != "" {
				return fault.Errorf(plan.ErrInvalid, "%s uses the secret %.80q; allow it with --secret NAME=ORIGIN, or in Go with the Secrets of panel.Options or sessiontest.FlowOptions", label, name)
			}
		case "browser_create":
			if err := host.CheckTarget(textArgument(p, step, "target")); err != nil {
				return fault.Errorf(plan.ErrInvalid, "%s: %w", label, err)
			}
		}
	}
	return nil
}

// admitShared refuses a target, or the report would name a device on which nothing ran.
func admitShared(_ *plan.Plan, target string) error {
	if target != "" {
		return fault.Errorf(plan.ErrInvalid, "a shared host chooses its own browser; give the target to `horizon-browser serve`, or to the plan's browser_create")
	}
	return nil
}

// textArgument returns an argument that is a string before the plan runs, or "".
func textArgument(p *plan.Plan, step plan.Step, key string) (text string) {
	var (
		arguments map[string]json.RawMessage
		variable  struct {
			Name string `json:"$var"`
		}
	)
	// The runner reports what has the wrong shape.
	_ = json.Unmarshal(step.Arguments, &arguments)
	value := arguments[key]
	if json.Unmarshal(value, &variable) == nil {
		value = p.Variables[variable.Name]
	}
	_ = json.Unmarshal(value, &text)
	return text
}
