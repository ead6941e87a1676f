package page

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/trace"
)

const (
	// problemsPerStep is as many as a trace keeps.
	problemsPerStep = 20
	sceneRequests   = 12
)

// A problemCursor holds the sequences of the last message and the last request that a step was given.
type problemCursor struct{ console, requests uint64 }

// problems are the page's errors and failed requests within some time.
type problems struct {
	messages []ConsoleMessage
	requests []Request
}

// newProblems returns what has been heard of since the last call. It sends nothing.
func (p *Page) newProblems() (found problems) {
	p.tracing.mu.Lock()
	defer p.tracing.mu.Unlock()
	seen := &p.tracing.seen
	log := p.monitor.console.read(ConsoleOptions{AfterSequence: seen.console, Level: "error", MaxMessages: consoleKept})
	found.messages, seen.console = log.Messages, log.NextSequence
	found.requests = p.monitor.recent.read(RequestOptions{AfterSequence: seen.requests, OnlyFailed: true, MaxRequests: requestsKept})
	if n := len(found.requests); n > 0 {
		seen.requests = found.requests[n-1].Sequence
	}
	return found
}

// forgetTraced goes with forgetting the events, whose sequences then start again.
func (p *Page) forgetTraced() {
	p.secrets.forgetTyped()
	p.tracing.mu.Lock()
	defer p.tracing.mu.Unlock()
	p.tracing.seen = problemCursor{}
}

// problems lists the requests first, as they tend to cause the errors. Neither kind crowds out the other.
func (t *Tracer) problems(found problems) (list []trace.Problem) {
	room := max(problemsPerStep/2, problemsPerStep-len(found.messages))
	for _, r := range found.requests[:min(len(found.requests), room)] {
		outcome := fmt.Sprint("answered ", r.Status)
		if r.Status < 400 {
			outcome = "failed: " + t.Mask(r.Error)
		} else if r.Mocked {
			outcome += " (mocked)"
		}
		list = append(list, trace.Problem{Kind: "request", Text: strings.TrimSpace(r.Method + " " + t.address(r.URL) + " " + outcome)})
	}
	for _, m := range found.messages[:min(len(found.messages), problemsPerStep-len(list))] {
		problem := trace.Problem{Kind: cmp.Or(map[string]string{"javascript": "exception"}[m.Source], "console"), Text: t.Mask(m.Text)}
		if m.URL != "" {
			problem.Source = fmt.Sprintf("%s:%d", t.address(m.URL), m.Line)
		}
		list = append(list, problem)
	}
	return list
}

// addEvents gives scene what the browser has yet to deliver, and says if it tells nothing: silence must not pass for a clean page.
func (t *Tracer) addEvents(ctx context.Context, scene *trace.Scene) {
	p := t.page
	if _, err := p.Console(ctx, ConsoleOptions{MaxMessages: 1}); err != nil {
		scene.Gaps = append(scene.Gaps, t.Mask("The console's errors are unknown: "+err.Error()))
	}
	requests, err := p.RecentRequests(ctx, RequestOptions{MaxRequests: sceneRequests})
	found := p.newProblems()
	if len(requests) == 0 {
		if requests = p.rememberedRequests(ctx); len(requests) > 0 {
			scene.Gaps = append(scene.Gaps, "The browser reported no requests. The report has those that the document remembers; some may be missing, or lack their status.")
			found.requests = slices.DeleteFunc(slices.Clone(requests), func(r Request) bool { return !r.Failed })
		} else if err != nil && !slices.ContainsFunc(scene.Gaps, func(gap string) bool { return strings.HasSuffix(gap, err.Error()) }) {
			scene.Gaps = append(scene.Gaps, t.Mask("The page's requests are unknown: "+err.Error()))
		}
	}
	for _, r := range requests {
		shown := trace.Request{Method: r.Method, URL: t.address(r.URL), Status: r.Status, Mocked: r.Mocked}
		if r.Failed || r.Status == 0 {
			shown.Error = t.Mask(r.Error)
		}
		scene.Requests = append(scene.Requests, shown)
	}
	scene.Problems = t.problems(found)
}

type (
	resourcesArgs struct {
		Latest int `json:"latest"`
	}
	resource struct {
		URL    string
		Status int
	}
)

var loadedResources = script.Op[resourcesArgs, []resource]{Name: "loadedResources"}

// rememberedRequests reads the document's Resource Timing, which is all that a cloud phone may offer. It has no methods.
func (p *Page) rememberedRequests(ctx context.Context) (requests []Request) {
	var loaded []resource
	_ = p.do(alone(ctx), func(ctx context.Context, b *browser) error { // The caller says that they are unknown.
		return b.scripts.Ask(ctx, loadedResources.With(resourcesArgs{sceneRequests}, &loaded))
	})
	for _, each := range loaded[:min(len(loaded), 2*sceneRequests)] {
		requests = append(requests, Request{URL: each.URL, Status: each.Status, Failed: each.Status >= http.StatusBadRequest})
	}
	return requests
}
