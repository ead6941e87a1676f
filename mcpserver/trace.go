package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/trace"
)

// sceneTime bounds the look at the page after a failure. An agent's call must still end within a minute.
const sceneTime = 12 * time.Second

// A callTrace is one call's part of a trace. That of a call which nobody traces is nil, and does nothing.
type callTrace struct {
	toolspec.TraceRequest
	// asked says that the client wants the part in the result.
	asked bool
	part  trace.Trace
	start time.Time

	// tracer is set once the call has had the browser, and err is what came of that.
	tracer   *page.Tracer
	err      error
	requests atomic.Int64
}

func (ts *toolset) traceOf(req *mcp.CallToolRequest) *callTrace {
	t := &callTrace{start: time.Now()}
	if asked := req.Params.Meta[toolspec.TraceKey]; asked != nil {
		data, err := json.Marshal(asked)
		t.asked = err == nil && json.Unmarshal(data, &t.TraceRequest) == nil
	}
	switch {
	case t.asked:
	case ts.OnTrace != nil:
		t.Options = ts.Trace
	default:
		return nil
	}
	return t
}

// during keeps the steps that do takes. It needs the panel's turn, or it would keep those of others.
func (t *callTrace) during(ctx context.Context, b *browser.Browser, do func(context.Context, *browser.Browser) error) error {
	if t == nil {
		return do(ctx, b)
	}
	t.tracer = b.Trace(t.Options, func(step trace.Step) {
		step.Source = "" // a line of the server's
		t.part.Add(step)
	})
	defer t.tracer.Stop()
	t.err = do(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { t.requests.Add(1) }}), b)
	return t.err
}

// settle takes the panel's verdict. One that overrules the call's, as for a file
// outside the working directory, also withholds what the call saw.
func (t *callTrace) settle(err error) error {
	if t != nil && !errors.Is(err, t.err) {
		for i, step := range t.part.Steps {
			t.part.Steps[i] = trace.Step{Description: step.Description, Start: step.Start, Duration: step.Duration, Requests: step.Requests}
		}
	}
	return err
}

// endTrace completes the call's part, and hands it to those who want it.
func (c *call) endTrace(result *mcp.CallToolResult, err error) {
	t := c.trace
	if t == nil {
		return
	}
	var b *browser.Browser
	if c.on != nil {
		b = c.on.Browser()
	}
	if err == nil && result.IsError { // A batch, which may have run out of time between two steps.
		err = errors.New(textOf(result))
	}
	if steps := t.part.Steps; len(steps) == 0 || err != nil && steps[len(steps)-1].Error == "" {
		t.part.Add(c.asOneStep(b, err))
	}
	if b != nil {
		ctx, cancel := context.WithTimeout(c.ctx, sceneTime)
		defer cancel()
		if (err != nil || t.Scene) && t.tracer != nil && !t.NoScene && c.mayLook() {
			t.part.Scene = c.permitted(t.tracer.Scene(ctx), b.State().URL)
		}
		t.part.Browsers = []trace.Browser{b.Describe(ctx)}
	}
	if c.batchTrace != nil {
		c.batchTrace.part.Append(&t.part)
		return
	}
	if t.asked {
		if result.Meta == nil {
			result.Meta = mcp.Meta{}
		}
		result.Meta[toolspec.TraceKey] = &t.part
	}
	if c.OnTrace != nil {
		c.OnTrace(&t.part)
	}
}

// permitted withholds the scene of a page that has meanwhile gone on to a file outside the working directory.
func (c *call) permitted(scene *trace.Scene, url string) *trace.Scene {
	if _, err := c.host.ConfineURL(url); errors.Is(err, panel.ErrOutsideWorkDir) {
		return &trace.Scene{Gaps: []string{"The page is a file outside the working directory."}}
	}
	return scene
}

// mayLook is false while a person has the page.
func (c *call) mayLook() bool {
	info := c.on.Info(c.Caller)
	return !info.UserActive && !info.HandoffPending
}

// asOneStep describes a call that took no step of the page's, or failed outside those that it took.
func (c *call) asOneStep(b *browser.Browser, err error) trace.Step {
	step := trace.Step{Description: toolspec.Words(c.request.Params.Name), Start: c.trace.start, Duration: time.Since(c.trace.start), Requests: int(c.trace.requests.Load())}
	for _, earlier := range c.trace.part.Steps {
		step.Duration, step.Requests = step.Duration-earlier.Duration, max(0, step.Requests-earlier.Requests)
	}
	mask := c.host.Mask
	if c.trace.tracer != nil {
		mask = c.trace.tracer.Mask
	}
	if c.words != "" {
		step.Description = mask(c.words)
	}
	if b != nil && b.State().URL != "" {
		step.URL = mask(redact.URL(b.State().URL))
	}
	if err != nil {
		step.Error, step.Pictures = mask(err.Error()), trace.PicturesOf(err)
	}
	return step
}
