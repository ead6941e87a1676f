package record

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/plan"
)

// placeTools have the page's address as the url of their result.
var placeTools = []string{"navigate", "act", "fill_form", "dialog", "tabs", "snapshot", "query", "wait"}

// A place is where a browser is, and what may lead it elsewhere.
type place struct {
	address string
	// cause is the last step that acted on the page, at the address before. It is nil after a navigation.
	cause  *plan.Step
	before string
	// expectation is the id of the step that was added for cause, or "".
	expectation string
}

func (r *Recorder) placeOf(call mcpserver.Call) *place {
	id := decode(call.Result).text("panel_id")
	r.places[id] = cmp.Or(r.places[id], &place{})
	return r.places[id]
}

// noteStep notes what a later change of address is due to.
func (p *place) noteStep(step plan.Step, args arguments) {
	switch step.Tool {
	case "browser_act", "browser_fill_form", "browser_dialog", "browser_evaluate":
		*p = place{address: p.address, cause: &step, before: p.address}
	case "browser_wait":
		if args["url"] == nil {
			return
		}
		fallthrough // the agent has said itself where it expects to be
	default:
		*p = place{address: p.address}
	}
}

// expectArrival adds an assertion when a call shows that a step has led to
// another page. A replay then waits for that page, and fails there if it never comes.
func (r *Recorder) expectArrival(call mcpserver.Call) {
	result, p := decode(call.Result), r.placeOf(call)
	address := cmp.Or(result.text("url"), result.text("committed_url"))
	if address == "" || address == p.address || !slices.Contains(placeTools, strings.TrimPrefix(call.Tool, "browser_")) {
		return
	}
	if p.address = address; p.cause == nil || p.before == "" || result["tab_id"] != nil {
		return
	}
	if p.expectation != "" { // that page was only on the way here
		r.steps = slices.DeleteFunc(r.steps, func(s plan.Step) bool { return s.ID == p.expectation })
		p.expectation = ""
	}
	args := arrival(p.before, address)
	if args == nil {
		return
	}
	if panel := decode(p.cause.Arguments)["panel_id"]; panel != nil {
		args["panel_id"] = panel
	}
	p.expectation = r.stepID("expect", nil)
	r.steps = append(r.steps, plan.Step{ID: p.expectation, Tool: "browser_wait", Arguments: encode(args)})
}

// arrival returns the arguments of a wait that holds at the address after and not at before, or nil.
func arrival(before, after string) arguments {
	tells := func(part, other string) bool {
		return !strings.Contains(other, part) && !strings.Contains(part, redact.Mask)
	}
	if part := lastingPart(after); tells(part, before) {
		return arguments{"url": encode(part)}
	}
	if part := lastingPart(before); tells(part, after) { // as from /login to /, or from /orders/new to /orders/7
		return arguments{"expression": encode(fmt.Sprintf("!location.href.includes(%s)", encode(part)))}
	}
	return nil
}

// fleeting is an address from the first segment that may be an order's number or a token.
var fleeting = regexp.MustCompile(`[^/]*\d.*|[^/]{32}.*|[?;].*`)

// lastingPart returns what of an address should be the same in another run on another host.
func lastingPart(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	part := u.EscapedPath()
	if strings.HasPrefix(u.Fragment, "/") { // a route
		part = "#" + u.EscapedFragment()
	}
	return fleeting.ReplaceAllString(part, "")
}
