package plan

import (
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// maxNextBytes keeps the announcement of a large step from doubling a plan's traffic.
const maxNextBytes = 16 << 10

// following returns the calls after the step at index, as far as their arguments are
// known. Our server prepares them while it confirms this one, which saves a request
// to the phone. They still run, and are checkpointed, one at a time.
func (x *run) following(index int) (calls []toolspec.Next) {
	for _, step := range x.plan.Steps[index+1 : min(index+1+toolspec.MaxNext, len(x.plan.Steps))] {
		if step.Optional || !x.client.checksCalls() {
			break
		}
		args, err := x.scope.arguments(step)
		if err != nil {
			break
		}
		if args.panelID() == "" && x.panels.usual != "" {
			args["panel_id"] = quote(x.panels.usual)
		}
		encoded, err := marshal(args, "")
		if err != nil || len(encoded) > maxNextBytes {
			break
		}
		calls = append(calls, toolspec.Next{Tool: step.Tool, Arguments: encoded})
	}
	return calls
}
