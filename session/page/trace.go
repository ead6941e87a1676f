package page

import (
	"context"
	"errors"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/trace"
)

// A Tracer tells a hook of a page's steps; see [Page.Trace].
type Tracer struct {
	page *Page
	opts trace.Options

	mu   sync.Mutex
	hook func(trace.Step) // nil once stopped
	// failed is the target of the last step, if that failed.
	failed Target
}

// tracing is what a page's tracers share.
type tracing struct {
	mu      sync.Mutex
	tracers []*Tracer
	// seen is how far the page's problems have been given to steps.
	seen problemCursor
}

// Trace calls hook after each [Step], whether it ran alone or in [Page.Run],
// until the tracer is stopped. Unless opts ask for screenshots, that costs no
// request. Text that reaches the hook is fit to store: secrets are masked, typed
// values are lengths, and addresses lack their queries.
//
// The hook is called for one step at a time, and must call neither the page nor
// the tracer. A page may have several tracers.
func (p *Page) Trace(opts trace.Options, hook func(trace.Step)) *Tracer {
	t := &Tracer{page: p, opts: opts, hook: hook}
	p.tracing.mu.Lock()
	defer p.tracing.mu.Unlock()
	p.tracing.tracers = append(slices.Clip(p.tracing.tracers), t)
	return t
}

// Stop returns once the hook will not be called again. The tracer's other methods go on working.
func (t *Tracer) Stop() {
	t.mu.Lock()
	t.hook = nil
	t.mu.Unlock()
	shared := &t.page.tracing
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.tracers = slices.DeleteFunc(slices.Clone(shared.tracers), func(other *Tracer) bool { return other == t })
}

// Mask makes text of the caller's own as fit to store as that of a step.
func (t *Tracer) Mask(text string) string { return t.page.secrets.maskTyped(text, t.opts.Values) }

// address spares the host, which a typed word such as "shop" would garble.
func (t *Tracer) address(url string) string {
	if url == "" {
		return ""
	}
	parts := strings.SplitAfterN(redact.URL(t.page.secrets.mask(url)), "/", 4)
	parts[len(parts)-1] = t.Mask(parts[len(parts)-1])
	return strings.Join(parts, "")
}

// A runningStep is what is learned of a traced step while it runs. Only requests is shared among goroutines.
type runningStep struct {
	Step
	requests atomic.Int64
	start    time.Time
	result   string

	wantsFrame bool
	frame      *trace.Picture

	// hasInner says that it ran steps of its own, as a [Func] may, and innerErr is the last one's error.
	hasInner bool
	innerErr error
}

type runningKey struct{}

func runningIn(ctx context.Context) *runningStep {
	running, _ := ctx.Value(runningKey{}).(*runningStep)
	return running
}

// traced does the work of s, and tells the tracers.
func (p *Page) traced(ctx context.Context, s Step, do func(context.Context) error) error {
	p.tracing.mu.Lock()
	tracers := p.tracing.tracers
	p.tracing.mu.Unlock()
	if len(tracers) == 0 {
		defer p.newProblems() // They belong to no later step.
		return do(ctx)
	}
	running := &runningStep{Step: s, start: time.Now()}
	running.wantsFrame = slices.ContainsFunc(tracers, func(t *Tracer) bool { return t.opts.Screenshots })
	inside := httptrace.WithClientTrace(context.WithValue(ctx, runningKey{}, running), &httptrace.ClientTrace{WroteHeaders: func() { running.requests.Add(1) }})
	if running.wantsFrame {
		inside = alone(inside) // A picture comes between this step and the next.
	}
	p.secrets.addTyped(s.typed...)
	err := do(inside)
	step := trace.Step{Description: s.words, Source: s.site.String(), Start: running.start, Duration: time.Since(running.start), Requests: int(running.requests.Load())}

	if p.passToOuter(ctx, running, err) {
		return err
	}
	if running.wantsFrame && running.frame == nil && !errors.Is(ctx.Err(), context.Canceled) {
		running.frame = p.frameAfter(ctx, s.target)
	}
	problems := p.newProblems()
	for _, t := range tracers {
		t.tell(step, running, problems, err)
	}
	return err
}

// passToOuter tells the step around running of it, and reports whether running's own inner steps have said all.
func (p *Page) passToOuter(ctx context.Context, running *runningStep, err error) (told bool) {
	p.tracing.mu.Lock() // A Func may run its steps at once.
	defer p.tracing.mu.Unlock()
	if outer := runningIn(ctx); outer != nil {
		outer.hasInner, outer.innerErr = true, err
	}
	return running.hasInner && (err == nil || running.innerErr != nil && errors.Is(err, running.innerErr))
}

func (t *Tracer) tell(step trace.Step, running *runningStep, problems problems, err error) {
	step.Description, step.URL, step.Problems = t.Mask(step.Description), t.address(t.page.State().URL), t.problems(problems)
	if running.frame != nil && t.opts.Screenshots {
		step.Pictures = []trace.Picture{*running.frame}
	}
	var failed Target
	switch {
	case err != nil: // What it would have typed stays out: only a field can tell that it is private.
		step.Error, step.Pictures, failed = t.Mask(err.Error()), append(step.Pictures, trace.PicturesOf(err)...), running.target
	case t.opts.Values && running.readsBack:
		step.Result = t.quoted(running.typed)
	default:
		step.Result = t.Mask(running.result)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hook != nil {
		t.failed = failed
		t.hook(step)
	}
}

func (t *Tracer) quoted(values []string) string {
	parts := make([]string, len(values))
	for i, value := range values {
		if parts[i] = strconv.Quote(t.Mask(value)); t.page.IsPrivate(value) {
			parts[i] = redact.Mask
		}
	}
	return strings.Join(parts, ", ")
}

// noteRead gives a trace what a step read. An attribute stays out, as it may be a token.
func noteRead[A, R any](ctx context.Context, args A, result R) {
	running := runningIn(ctx)
	if one, _ := any(args).(readOneArgs); running == nil || one.What == "attribute" {
		return
	}
	switch result := any(result).(type) {
	case *string:
		if result != nil {
			running.result = `"` + *result + `"`
		}
	case bool:
		running.result = map[bool]string{true: "checked", false: "not checked"}[result]
	case readAllResult:
		if running.result = strconv.Itoa(result.Count); len(result.Texts) > 0 {
			running.result = `"` + strings.Join(result.Texts, `", "`) + `"`
		}
	}
}
