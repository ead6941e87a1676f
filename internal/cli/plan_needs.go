package cli

import (
	"encoding/json"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/remote"
)

// checkNeeds refuses a plan that names a secret or a target which a host inside
// the process lacks, since its step would fail only once a device is paid for.
func (h *host) checkNeeds(p *plan.Plan) error {
	if h.shared() {
		return nil
	}
	for i, step := range p.Steps {
		if name := textArgument(p, step, "secret"); name != "" && step.Tool == "browser_act" {
			if _, err := h.panels.Secret(name); err != nil {
				return fault.Errorf(plan.ErrInvalid, "step %d (%s) types the secret %.80q; allow it with --secret NAME=ORIGIN", i+1, step.ID, name)
			}
		}
		name := textArgument(p, step, "target")
		if _, inCatalog := remote.CatalogProvider(name); name != "" && step.Tool == "browser_create" && !inCatalog {
			if _, err := h.panels.Manager().Config().Target(name); err != nil {
				return fault.Errorf(plan.ErrInvalid, "step %d (%s): %w", i+1, step.ID, err)
			}
		}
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
