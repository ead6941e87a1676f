package page_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var runScenarios = []func(*scene){
	runCrossesPages, runPreparesNothingAfterAFailure, runAfterALostReply, runAsksAgainAboutTheRightClick, runLeavesNoWatch, runKeepsAWaitsLimit, runFailsOnASlowPage,
	clearing,
}

func (s *scene) stopsAt(err error, index, done int) {
	s.Helper()
	if at, ok := errors.AsType[*page.StepError](err); !ok || at.Index != index || at.Done != done {
		s.Fatalf("got %#v (%v), want step %d with %d done", err, err, index, done)
	}
}

// Each page has the same names, so a step that was prepared on the old one would show.
func runCrossesPages(s *scene) {
	received := make(chan string, 4)
	s.mux.HandleFunc("/wizard", func(w http.ResponseWriter, r *http.Request) {
		received <- r.URL.RawQuery
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<meta name=viewport content="width=device-width"><h1>After %s</h1><form><input aria-label=Answer name=a><button>Next</button></form>
			<button onclick="this.textContent = confirm('Sure?')">Finish</button>`, r.FormValue("a"))
	})
	answer := page.Name("Answer")
	var heading, value string
	var buttons int
	s.ok(s.Run(s.ctx,
		page.Navigate(s.site+"/wizard"), page.Fill(answer, "one"), page.Value(answer, &value), page.Click(page.Name("Next")), page.Wait(page.Name("After one")),
		page.Fill(answer, "two", page.Submit()), page.Wait(page.Name("After two")), page.Text(page.CSS("h1"), &heading), page.Count(page.CSS("button"), &buttons),
		page.Click(page.Name("Finish")), page.AcceptDialog(""), page.Wait(page.Role("button", "true"))))
	if got := fmt.Sprint(len(received), <-received, <-received, <-received, heading, value, buttons); got != "3a=onea=twoAfter twoone2" {
		s.Errorf("got %s", got)
	}
}

func runPreparesNothingAfterAFailure(s *scene) {
	s.open(`<input id=code oninput="this.value = this.value.toUpperCase()">
		<input id=next onfocus="window.prepared = true">`)
	for _, failing := range []page.Step{page.Fill(page.CSS("#code"), "abc"), page.Wait(page.CSS("#never"), page.Within(100*time.Millisecond))} {
		err := s.Run(s.ctx, page.Wait(page.CSS("#code")), failing, page.Fill(page.CSS("#next"), "x"))
		s.stopsAt(err, 1, 1)
		s.has(err.Error(), "step 2 of 3, "+failing.String())
	}
	s.is(`!!window.prepared`, "false")
}

const twoButtons = `<button onclick="clicks.push(1)">One</button> <button onclick="clicks.push(2)">Two</button> <input><script>clicks = []</script>`

func runAfterALostReply(s *scene) {
	s.only(browsertest.Chromium)
	s.open(twoButtons)
	s.hub.Inject(webdrivertest.Fault{BodyContains: `"op":"confirmInput"`, Drop: true})
	err := s.Run(s.ctx, page.Fill(page.CSS("input"), "x"), page.Click(page.Name("One")), page.Click(page.Name("Two")))
	s.stopsAt(err, 1, 1)
	s.fails(err, page.ErrOutcomeUnknown, "1 done, this one unknown, 1 not begun")
	s.is(`clicks`, "[1]")
}

// When the driver garbles the answer, the watch for the next click has already begun.
func runAsksAgainAboutTheRightClick(s *scene) {
	s.only(browsertest.Chromium)
	s.open(twoButtons)
	s.ok(s.Click(s.ctx, page.Name("Two"))) // The page now has all the script that it needs.
	s.hub.Inject(webdrivertest.Fault{BodyContains: `"op":"confirmInput"`, Status: http.StatusOK, Body: `{"value":null}`})
	s.ok(s.Run(s.ctx, page.Click(page.Name("One")), page.Click(page.Name("Two"))))
	s.is(`clicks`, "[2,1,2]")
}

// A watch for a click that never comes would swallow the next one that a person makes.
func runLeavesNoWatch(s *scene) {
	s.only(browsertest.Chromium)
	s.open(twoButtons)
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	p := page.New(cancelling{page.Direct(s.session), cancel}, page.Options{})
	s.ok(p.Click(s.ctx, page.Name("Two")))
	err := p.Run(context.WithValue(ctx, cancelAfter{}, true), page.Click(page.Name("One")), page.Click(page.Name("Two")))
	s.stopsAt(err, 1, 1)
	s.fails(err, context.Canceled)
	s.ok(p.WebDriver(s.ctx, func(ctx context.Context, wd *webdriver.Session) error {
		button, err := wd.Find(ctx, webdriver.ByCSS("button"))
		if err != nil {
			return err
		}
		return button.Click(ctx)
	}))
	s.is(`clicks`, "[2,1,1]")
}

// cancelling cancels after a command whose context is marked.
type cancelling struct {
	page.Driver
	cancel func()
}

func (c cancelling) Do(ctx context.Context, command func(context.Context, *webdriver.Session) error) error {
	if ctx.Value(cancelAfter{}) != nil {
		defer c.cancel()
	}
	return c.Driver.Do(ctx, command)
}

type cancelAfter struct{}

func runKeepsAWaitsLimit(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<button>Go</button>`)
	sent := s.requests(func() {
		err := s.Run(s.ctx, page.Click(page.CSS("button")), page.Wait(page.CSS("#never"), page.Within(600*time.Millisecond)))
		s.fails(err, page.ErrWaitTimeout)
		if told, _ := time.ParseDuration(regexp.MustCompile(`[\d.]+m?s\b`).FindString(err.Error())); told < 600*time.Millisecond {
			s.Errorf("the error leaves out the wait in the click's request: %v", err)
		}
	})
	var waits []int
	for _, request := range sent {
		for _, match := range regexp.MustCompile(`"(?:ahead|wait)":(\d+)`).FindAllSubmatch(request.Body, -1) {
			if millis, _ := strconv.Atoi(string(match[1])); strings.Contains(string(request.Body), "#never") {
				waits = append(waits, millis)
			}
		}
	}
	if len(waits) < 2 || waits[0]+slices.Max(waits[1:]) > 600 {
		s.Errorf("the page was told to wait for %v ms", waits)
	}
}

func runFailsOnASlowPage(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<button onclick="fetch('/hit')">Go</button>`)
	s.mux.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(s.ctx, 1500*time.Millisecond)
	defer cancel()
	err := s.Run(ctx, page.Navigate(s.site+"/slow"), page.Click(page.Name("Go")))
	s.stopsAt(err, 0, 0)
	s.fails(err, page.ErrNavigationFailed, "in time")
}

func TestRunChecksEveryStepFirst(t *testing.T) {
	for _, bad := range []page.Step{
		{}, page.Click(page.Target{}), page.Navigate("javascript:1"), page.Press(page.Target{}, "Nope", 1), page.Wait(page.Target{}), page.FillForm(),
		page.Fill(page.CSS("a"), "", page.Secret("https://a.test")), page.Drag(page.CSS("a"), page.Target{}), page.SetFiles(page.CSS("a"), t.TempDir()),
		page.Attribute(page.CSS("a"), "", nil, nil), page.Query(page.CSS("a"), -1, nil), page.Evaluate(" ", nil), page.Func("nothing", nil),
		page.ReadOutline(page.OutlineOptions{MaxBytes: 1}, nil), page.Swipe(page.Target{}, "sideways"), page.Type("a\tb"),
	} {
		p := newScriptedPage(t)
		err := p.page.Run(t.Context(), page.Click(page.CSS("button")), bad)
		at, ok := errors.AsType[*page.StepError](err)
		if !ok || at.Index != 1 || at.Done != 0 || !errors.Is(err, page.ErrInvalidInput) || len(p.Requests()) > 1 {
			t.Errorf("%s: %v, after %v", bad, err, p.Requests())
		}
	}
}

func TestStepsInWords(t *testing.T) {
	row := page.Role("row", "").WithText("Bread")
	for want, step := range map[string]page.Step{
		`click button "Delete" in row with "Bread"`:                page.Click(row.Find(page.Role("button", "Delete"))),
		`double-click #pay in frame #card`:                         page.Click(page.CSS("#pay").In("#card"), page.Times(2)),
		`fill "Email" with 3 characters and submit`:                page.Fill(page.Name("Email"), "åda", page.Submit()),
		`fill "Password" with a secret`:                            page.Fill(page.Name("Password"), "hunter2", page.Secret("https://a.test")),
		`press a key`:                                              page.Press(page.Target{}, "h", 1),
		`press Enter 2 times`:                                      page.Press(page.Target{}, "Enter", 2),
		`wait for #receipt with "Thank you"`:                       page.Wait(page.CSS("#receipt"), page.HasText("Thank you")),
		`wait for "Pin" holding 4 characters, not enabled`:         page.Wait(page.Name("Pin"), page.HasValue("1234"), page.Not(page.Enabled())),
		`wait for row with "Bread" at index 1 to be hidden`:        page.Wait(row.Nth(1), page.Hidden),
		`open https://<redacted>@shop.example.net/cart?<redacted>`: page.Navigate("https://ada:pw@shop.example.net/cart?token=1"),
	} {
		if step.String() != want {
			t.Errorf("got  %s\nwant %s", step, want)
		}
	}
}
