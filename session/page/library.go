package page

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// slice is the longest that one script waits. Drivers run one command at a
// time, so this is also how long a release can be held up.
const slice = 3 * time.Second

// documents tracks where the library is installed.
type documents struct {
	// equipped holds the frames, "" being the top, whose document had it when last seen.
	equipped map[string]bool
	// frameOf maps the letters of a document in a cross-origin frame to that frame's ref.
	frameOf map[string]string
	issued  int
	// changes counts the requests that may have changed a page.
	changes int
	// latest is the letters of the document that answered last.
	latest string
	// top is the letters of the last top document, and generation counts those.
	top        string
	generation int
	revision   int
}

// nextPrefix returns a, b, … z, aa, ab and so on.
func (d *documents) nextPrefix() string {
	d.issued++
	var letters []byte
	for n := d.issued; n > 0; n = (n - 1) / 26 {
		letters = append(letters, byte('a'+(n-1)%26))
	}
	slices.Reverse(letters)
	return string(letters)
}

// A reply comes from the page, which can forge it. Nothing in it is trusted beyond that page.
type reply struct {
	Value    json.RawMessage `json:"value"`
	Failure  *failure        `json:"failure"`
	Hops     int             `json:"hops"`
	Document string          `json:"document"`
	URL      string          `json:"url"`
	Title    string          `json:"title"`

	element webdriver.ElementID
}

// A failure is an operation's own account of why it could not be done.
type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Retry says that time may mend it.
	Retry bool `json:"retry"`
	// Frame is the ref of a cross-origin frame in which to ask again.
	Frame string `json:"frame"`
}

func (f *failure) Error() string { return f.Message }

// pageErrors are the codes that a page's reply may claim.
var pageErrors = []error{
	ErrInvalidInput, ErrInvalidSelector, ErrNoSuchElement, ErrAmbiguousTarget, ErrStaleReference, ErrNotVisible,
	ErrDisabled, ErrNotEditable, ErrNotFocused, ErrObscured, ErrUnstable, ErrDocumentChanged, ErrWaitTimeout,
	ErrJavaScript, ErrEvaluationTimeout, ErrResultTooLarge,
}

func (c *command) errorOf(req request, f *failure) error {
	code := ErrInvalidResult
	if claimed := error(fault.Code(f.Code)); slices.Contains(pageErrors, claimed) {
		code = claimed
	}
	f.Message = c.clean(f.Message, maxMessage)
	if req.Target == (Target{}) {
		return fault.Errorf(code, "%w", f)
	}
	return fault.Errorf(code, "%s: %w", req.Target, f)
}

// call runs one operation in the current document, installing the library if
// need be, and decodes its value into result.
func (c *command) call(ctx context.Context, req request, result any) (*reply, error) {
	frame := c.frame()
	needsOld := req.resumes || req.Target.Ref != ""
	r, err := c.send(ctx, req, !needsOld && !c.documents.equipped[frame])
	if err == nil && r.Document == "" && !needsOld {
		r, err = c.send(ctx, req, true)
	}
	switch {
	case err != nil:
		return nil, err
	case r.Document == "" && req.Target.Ref != "":
		return nil, fault.Errorf(ErrStaleReference, "%s: its page is gone; take a new snapshot", req.Target)
	case r.Document == "":
		return nil, fault.Errorf(ErrDocumentChanged, "the page navigated during the command")
	}
	if err := c.unpack(req, r, result); err != nil {
		return nil, err
	}
	return r, nil
}

// unpack returns the operation's failure, or decodes its value into result.
func (c *command) unpack(req request, r *reply, result any) error {
	switch {
	case r.Failure != nil:
		return c.errorOf(req, r.Failure)
	case result != nil && json.Unmarshal(r.Value, result) != nil:
		return malformed()
	}
	return nil
}

func malformed() error {
	return fault.Errorf(ErrInvalidResult, "the page's answer is malformed; it may have replaced built-in functions")
}

func (c *command) send(ctx context.Context, req request, install bool) (*reply, error) {
	if err := c.returnToLibrary(ctx); err != nil {
		return nil, err
	}
	frame, prefix := c.frame(), ""
	if install {
		prefix = c.documents.nextPrefix()
		if frame != "" {
			c.documents.frameOf[prefix] = frame
		}
	}
	if req.mayChangePage() {
		c.documents.changes++
		req.Serial = c.documents.changes
	}
	raw, err := c.execute(ctx, req, req.script(c.key, prefix))
	if err != nil {
		if !req.mayChangePage() {
			err = lostLook(ctx, err)
		}
		return nil, c.scriptError(err)
	}
	if len(raw) == 0 || string(raw) == "null" {
		return nil, c.interrupted(ctx)
	}
	r, err := decodeReply(raw)
	if err != nil {
		return nil, err
	}
	c.documents.equipped[frame], c.documents.latest = r.Document != "", r.Document
	c.noteReply(r)
	return r, nil
}

// execute sends a script. WebKitGTK may never answer one that meets a
// navigation, so there a harmless one is sent again after a silence.
func (c *command) execute(ctx context.Context, req request, script string) (json.RawMessage, error) {
	c.scripts++
	if c.isWebKitGTK() && !req.mayChangePage() {
		brief, cancel := context.WithTimeout(ctx, time.Duration(req.Patience)*time.Millisecond+slice)
		defer cancel()
		if raw, err := c.wd.ExecuteAsync(brief, script, req); err == nil || brief.Err() == nil || ctx.Err() != nil {
			return raw, err
		}
	}
	return c.wd.ExecuteAsync(ctx, script, req)
}

func decodeReply(raw json.RawMessage) (*reply, error) {
	var text string
	var r reply
	var element webdriver.ElementID
	parts := [2]any{&text, &element}
	if json.Unmarshal(raw, &parts) != nil || json.Unmarshal([]byte(text), &r) != nil || r.Hops < 0 || r.Hops > maxFrameDepth {
		return nil, malformed()
	}
	r.element = element
	return &r, nil
}

func (c *command) noteReply(r *reply) {
	c.update(func() {
		c.state.Dialog, c.support.DOM = nil, Supported
		if len(c.frames) == 0 && r.URL != "" {
			c.state.URL, c.state.Title = shorten(r.URL, maxURL), shorten(r.Title, maxName)
		}
	})
	if d := &c.documents; len(c.frames) == 0 && r.Document != "" && r.Document != d.top {
		d.top, d.generation, d.revision = r.Document, d.generation+1, 0
	}
}

// scriptError recognises each driver's way of saying that the document went away under a script.
func (c *command) scriptError(err error) error {
	e, ok := errors.AsType[*webdriver.Error](err)
	if !ok {
		return err
	}
	message := strings.ToLower(e.Message)
	unloaded := slices.ContainsFunc([]string{"unload", "navigat", "context was destroyed", "cannot find context", "detached", "discarded"},
		func(word string) bool { return strings.Contains(message, word) })
	if isAny(err, webdriver.ErrScriptTimeout, webdriver.ErrNoSuchFrame, webdriver.ErrStaleElement) ||
		(unloaded && isAny(err, webdriver.ErrJavaScript, webdriver.ErrUnknown, webdriver.ErrTimeout)) {
		c.documents.equipped[c.frame()] = false
		return fault.Errorf(ErrDocumentChanged, "the page navigated or stalled during the command")
	}
	if errors.Is(err, webdriver.ErrTimeout) {
		return fault.Errorf(ErrUnresponsive, "the driver is still waiting for the page to load; try again, or navigate elsewhere")
	}
	return err
}

// lostLook rewords the loss of a reply to a request that changed nothing, which
// the client cannot know: to it, every script may have had an effect.
func lostLook(ctx context.Context, err error) error {
	switch {
	case !errors.Is(err, webdriver.ErrOutcomeUnknown):
		return err
	case ctx.Err() != nil:
		return fault.Errorf(ErrUnresponsive, "the page had not answered when the call ended: %w", ctx.Err())
	}
	return fault.Errorf(webdriver.ErrTransport, "the reply to a look at the page was lost: %s", strings.Replace(err.Error(), " (may have run)", "", 1))
}

// interrupted explains a script that ended without a result, as it does when a dialog opens.
func (c *command) interrupted(ctx context.Context) error {
	text, err := c.wd.AlertText(ctx)
	switch {
	case err == nil:
		c.setDialog(&Dialog{Text: text})
		return c.dialogError("")
	case errors.Is(err, webdriver.ErrNoSuchAlert):
		return fault.Errorf(ErrDocumentChanged, "the page navigated during the command")
	}
	return err
}

// locate is call in the document that holds req's target.
func (c *command) locate(ctx context.Context, req request, result any) (*reply, error) {
	reveal := req.Op == "aim" || req.Op == "prepareField"
	if err := c.enterRevealing(ctx, c.documents.frameOfRef(req.Target.Ref), reveal); err != nil {
		return nil, err
	}
	for range maxFrameDepth {
		r, err := c.call(ctx, req, result)
		f, ok := errors.AsType[*failure](err)
		if !ok || f.Frame == "" {
			return r, err
		}
		if err := c.enterRevealing(ctx, f.Frame, reveal); err != nil {
			return nil, err
		}
		req.Target.Frame = ""
	}
	return nil, malformed()
}

// await is locate, repeated in slices for as long as time may mend the failure.
// The operation must be harmless to repeat.
func (c *command) await(ctx context.Context, req request, result any) (*reply, error) {
	var last error
	for {
		began := time.Now()
		req.Patience = max(1, min(slice, time.Until(c.until)).Milliseconds())
		r, err := c.locate(ctx, req, result)
		switch {
		case err == nil:
			return r, nil
		case ctx.Err() != nil && last != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return nil, last
		case errors.Is(err, ErrDocumentChanged):
			c.frames = nil // The frame itself may be gone.
		case !mayMend(err):
			return nil, err
		}
		last = err
		// A document without timers answers at once.
		if !c.pause(ctx, 100*time.Millisecond-time.Since(began)) {
			return nil, last
		}
	}
}

// look is locate for an operation that only reads, repeated if the page navigates under it.
func (c *command) look(ctx context.Context, req request, result any) (r *reply, err error) {
	err = c.acrossNavigations(ctx, func() (err error) {
		r, err = c.locate(ctx, req, result)
		return err
	})
	return r, err
}

// acrossNavigations repeats read, from the top document, while the page navigates under it.
func (c *command) acrossNavigations(ctx context.Context, read func() error) error {
	for {
		if err := read(); !errors.Is(err, ErrDocumentChanged) || !c.pause(ctx, 100*time.Millisecond) {
			return err
		}
		c.frames = nil
	}
}

func mayMend(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.Retry
}
