package page_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// scriptedPage answers our script's operations without a browser, and counts the input that it gets.
type scriptedPage struct {
	*webdrivertest.Hub
	page *page.Page

	mu     sync.Mutex
	inputs int
	// seen is what the watch reports for each input in turn, the last one repeating.
	seen []string
	// replacedFor, if set, is the age of the document that takes this one's place after the input.
	replacedFor *time.Duration
}

func newScriptedPage(t *testing.T) *scriptedPage {
	p := &scriptedPage{Hub: webdrivertest.NewHub(webdrivertest.Options{}), seen: []string{`{"heard":true,"received":true}`}}
	t.Cleanup(p.Close)
	p.Handle("POST /session/*/execute/async", p.answer)
	p.Handle("POST /session/*/actions", func(webdrivertest.Request) webdrivertest.Response {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.inputs++
		return webdrivertest.Value(nil)
	})
	p.Handle("GET /session/*/alert/text", func(webdrivertest.Request) webdrivertest.Response {
		return webdrivertest.Error(http.StatusNotFound, "no such alert", "")
	})
	client, err := webdriver.NewRemote(p.URL, webdriver.Options{TLS: p.TLSConfig()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	session, err := client.NewSession(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	p.page = page.New(page.Direct(session), page.Options{})
	return p
}

func (p *scriptedPage) answer(req webdrivertest.Request) webdrivertest.Response {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inputs > 0 && p.replacedFor != nil {
		return webdrivertest.Value([]string{fmt.Sprintf(`{"age":%d}`, p.replacedFor.Milliseconds())})
	}
	var body struct {
		Args []struct{ Calls []struct{ Op string } }
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return webdrivertest.Error(http.StatusBadRequest, "invalid argument", err.Error())
	}
	result := "{}"
	switch body.Args[0].Calls[0].Op {
	case "scrollArea":
		p.inputs++
	case "endWatch":
		result = strconv.FormatBool(p.inputs > 0)
	case "confirmInput":
		if p.inputs > 0 {
			result = p.seen[min(p.inputs, len(p.seen))-1]
		}
	}
	return webdrivertest.Value([]any{`{"document":"a","results":[` + result + `]}`, webdriver.ElementID("button")})
}

func driverError(reason, message string) webdrivertest.Fault {
	return webdrivertest.Fault{Status: http.StatusInternalServerError, Body: fmt.Sprintf(`{"value":{"error":%q,"message":%q}}`, reason, message)}
}

// TestOutcomes spoils each request of a click in each way, and checks the verdict against the input that the page got.
func TestOutcomes(t *testing.T) {
	faults := map[string]webdrivertest.Fault{
		"lost reply":     {Drop: true},
		"gateway":        {Status: http.StatusBadGateway, Body: "Bad gateway"},
		"script timeout": driverError("script timeout", ""),
		"script error":   driverError("javascript error", "navigator.foo is not a function"),
		"unknown error":  driverError("unknown error", "undefined is not an object (evaluating 'window.appiumAsyncExecutePromise1.resolve')"),
		"timeout":        driverError("timeout", ""),
		"stale":          driverError("stale element reference", ""),
		"null":           {Status: http.StatusOK, Body: `{"value":null}`},
		"inspector":      {Status: http.StatusOK, Body: `{"value":{"code":-32000,"message":"Missing injected script"}}`},
	}
	for name, spoiler := range faults {
		for request, step := range []string{"prepare", "send", "confirm"} {
			for _, spoiler.NotRun = range []bool{false, true} {
				spoiler := spoiler
				t.Run(fmt.Sprintf("%s at %s, ran=%t", name, step, !spoiler.NotRun), func(t *testing.T) {
					t.Parallel()
					p := newScriptedPage(t)
					spoiler.Skip = request
					p.Inject(spoiler)
					err := p.page.Click(t.Context(), page.CSS("button"))
					unsure := errors.Is(err, page.ErrOutcomeUnknown) || errors.Is(err, page.ErrInputFailed)
					if p.inputs > 1 || (err == nil && p.inputs != 1) || (err != nil && !unsure && p.inputs != 0) || (unsure && step == "prepare") {
						t.Errorf("the page got %d clicks, and the verdict is: %v", p.inputs, err)
					}
					if interrupted := !spoiler.Drop && name != "gateway"; interrupted && step != "send" && err != nil {
						t.Errorf("asking again would have answered: %v", err)
					}
				})
			}
		}
	}
}

func TestVerdicts(t *testing.T) {
	const stray, received = `{"stray":"button \"Erase\""}`, `{"heard":true,"received":true}`
	onConfirm := func(f webdrivertest.Fault) func(*scriptedPage) {
		f.BodyContains, f.Times = `"op":"confirmInput"`, -1
		return func(p *scriptedPage) { p.Inject(f) }
	}
	sees := func(seen ...string) func(*scriptedPage) { return func(p *scriptedPage) { p.seen = seen } }
	for name, c := range map[string]struct {
		arrange func(*scriptedPage)
		want    error
		inputs  int
	}{
		"never confirmed: script timeout":  {onConfirm(driverError("script timeout", "")), page.ErrOutcomeUnknown, 1},
		"never confirmed: misleading text": {onConfirm(driverError("javascript error", "cannot read 'navigation'")), page.ErrOutcomeUnknown, 1},
		"answered by a dialog":             {onConfirm(webdrivertest.Fault{Status: 500, Body: `{"value":{"error":"unexpected alert open","data":{"text":"Sure?"}}}`}), nil, 1},
		"answered by a new page":           {func(p *scriptedPage) { p.replacedFor = new(time.Duration(0)) }, nil, 1},
		"the new page was under way":       {func(p *scriptedPage) { p.replacedFor = new(time.Minute) }, page.ErrOutcomeUnknown, 1},
		"stopped once":                     {sees(stray, received), nil, 2},
		"stopped each time":                {sees(stray), page.ErrObscured, 3},
		"pressed but not clicked":          {sees(`{"heard":true,"lost":"redrawn","stray":"x"}`), page.ErrInputFailed, 1},
		"unheard":                          {sees(`{}`), page.ErrInputFailed, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newScriptedPage(t)
			c.arrange(p)
			if err := p.page.Click(t.Context(), page.CSS("button")); !errors.Is(err, c.want) || p.inputs != c.inputs {
				t.Errorf("the page got %d clicks, and the verdict is %v; want %d and %v", p.inputs, err, c.inputs, c.want)
			}
		})
	}
}

func TestInterruptedScrollIsNotSentAgain(t *testing.T) {
	p := newScriptedPage(t)
	unloaded := driverError("javascript error", "Document was unloaded")
	unloaded.BodyContains = `"op":"scrollArea"`
	p.Inject(unloaded)
	if _, err := p.page.Scroll(t.Context(), page.Target{}, 0, 100); !errors.Is(err, page.ErrOutcomeUnknown) || p.inputs != 1 {
		t.Errorf("the page was scrolled %d times, and the verdict is: %v", p.inputs, err)
	}
}

func TestCancelledCallIsNotBusy(t *testing.T) {
	p := newScriptedPage(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.page.Click(ctx, page.CSS("button")); !errors.Is(err, context.Canceled) || errors.Is(err, page.ErrBusy) || len(p.Requests()) != 1 {
		t.Errorf("after %v: %v", p.Requests(), err)
	}
}
