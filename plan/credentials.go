package plan

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/horizon-browser/sdk/internal/redact"
)

// A server that offers this tool takes a login in its arguments.
const httpAuthTool = "browser_http_auth"

var (
	credentialKeys = []string{"username", "password"}
	redacted       = quote(redact.Mask)
)

// withoutCredentials returns the plan as it is saved with a job.
func withoutCredentials(p *Plan) *Plan {
	saved := *p
	saved.Steps, saved.Variables = slices.Clone(p.Steps), maps.Clone(p.Variables)
	for i, step := range saved.Steps {
		if step.Tool != httpAuthTool {
			continue
		}
		args := arguments{}
		for _, argument := range step.arguments().children {
			args[argument.key] = argument.raw
			if argument.key == "$var" {
				saved.Variables[argument.text()] = redacted
			}
			if slices.Contains(credentialKeys, argument.key) {
				args[argument.key] = redacted
				if variable := argument.member("$var"); variable != nil {
					saved.Variables[variable.text()] = redacted
				}
			}
		}
		saved.Steps[i].Arguments, _ = marshal(args, "") // valid JSON always encodes
	}
	return &saved
}

// needsCredentials reports whether the step of a saved plan has lost a value.
func needsCredentials(step Step, variables map[string]json.RawMessage) (needs bool) {
	step.arguments().walk(func(n *node) {
		lostArgument := step.Tool == httpAuthTool && slices.Contains(credentialKeys, n.key)
		lostVariable := n.key == "$var" && slices.Equal(variables[n.text()], redacted)
		needs = needs || lostArgument || lostVariable
	})
	return needs
}
