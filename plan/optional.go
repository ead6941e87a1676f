package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// optionalMillis is how long an optional step's element has to show, unless the step has a timeout of its own.
const optionalMillis = "1000"

var errWaitTimeout error = fault.Code("wait_timeout")

// lookFor reports whether the element of an optional step fails to show. It is
// a call of its own, because a short timeout on the action would also cut off
// one whose element is there.
func (x *run) lookFor(ctx context.Context, args arguments) (absent bool, waiting, err error) {
	look := arguments{"timeout_millis": []byte(optionalMillis)}
	for name, value := range args {
		if toolspec.NamesElement(name) || name == "panel_id" || name == "timeout_millis" {
			look[name] = value
		}
	}
	if string(args["action"]) == `"set_files"` || string(args["state"]) == `"present"` {
		look["state"] = quote("present") // a file input is usually hidden
	}
	x.client.traces.request.NoScene = true
	defer func() { x.client.traces.request.NoScene = false }()
	_, waiting, err = x.client.callWatching(ctx, "browser_wait", look, x.tell)
	if errors.Is(err, errWaitTimeout) && ctx.Err() == nil {
		return true, nil, nil
	}
	return false, waiting, err
}

// passedOver returns the result of a step that was not called. Like any other, it names its panel.
func (x *run) passedOver(ctx context.Context, args arguments) *node {
	id := args.panelID()
	if id == "" {
		id = x.askForPanel(ctx)
	}
	text, _ := marshal(arguments{"panel_id": quote(id)}, "") // valid JSON always encodes
	result, _ := parseNode(text)
	return result
}

func (p *parser) optional(n, arguments *node, label string) bool {
	switch {
	case n.isNull() || string(n.raw) == "false":
		return false
	case string(n.raw) != "true":
		p.add(n, "%s: optional must be true or false", label)
	case !slices.ContainsFunc(arguments.items(), func(n *node) bool { return toolspec.NamesElement(n.key) }):
		p.add(n, "%s: optional needs an element to look for, such as a name or a selector", label)
	}
	return true
}
