package page_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// scenariosFor returns all of them, in an order that the seed decides, as none may depend on another.
// Outside the wide suite, only Chromium and iOS run more than those in which drivers differ most.
func scenariosFor(engine browsertest.Engine, seed uint64) []func(*scene) {
	scenarios := slices.Concat(clickScenarios, frameScenarios, navigationScenarios, journeyScenarios, runScenarios)
	switch {
	case testenv.All() || engine == browsertest.Chromium || engine == browsertest.AppiumIOS:
		scenarios = slices.Concat(scenarios, fillScenarios, awkwardScenarios, lookScenarios, screenScenarios, screenshotScenarios, repeatScenarios, setupScenarios, phoneScenarios, caseScenarios, widgetScenarios, suiteScenarios, traceScenarios)
	case engine == browsertest.AppiumAndroid:
		scenarios = append(scenarios, noCallAnswersADialog, enterSubmitsOnce, setFiles, rotate, rotationThatDoesNotHappen)
	}
	if testenv.All() || engine == browsertest.Chromium {
		scenarios = append(scenarios, outlineScenarios...)
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(scenarios), reflect.Swapper(scenarios))
	return scenarios
}

// TestBehaviour runs the scenarios on every engine, in one browser for each.
func TestBehaviour(t *testing.T) {
	seed := testenv.Seed(t)
	for _, engine := range engines() {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			session, hub := openEngine(t, engine)
			for _, scenario := range scenariosFor(engine, seed) {
				name := runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name()
				t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) { scenario(newScene(t, engine, session, hub)) })
			}
		})
	}
}

// TestDialogOnLoad has browsers of its own, as it can stop WebKitGTK drawing for good, and clicks and screenshots wait for a frame.
func TestDialogOnLoad(t *testing.T) {
	for _, engine := range engines() {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			session, hub := openEngine(t, engine)
			dialogOnLoad(newScene(t, engine, session, hub))
		})
	}
}

func engines() []browsertest.Engine {
	// The slowest come first, as only a few run at once.
	some := []browsertest.Engine{browsertest.AppiumIOS, browsertest.AppiumAndroid, browsertest.Chromium, browsertest.Firefox, browsertest.WebKit}
	if testenv.All() {
		return append(some, browsertest.AppiumIOS7, browsertest.ChromiumPhone, browsertest.IOS, browsertest.Android)
	}
	return some
}

func openEngine(t *testing.T, engine browsertest.Engine) (*webdriver.Session, *webdrivertest.Hub) {
	extra := webdriver.Capabilities{}
	switch engine {
	case browsertest.WebKit: // When it waits for loads, its driver stalls on any command that comes during one.
		extra["pageLoadStrategy"] = "none"
	case browsertest.AppiumIOS, browsertest.AppiumIOS7: // as package session asks
		extra["appium:webviewAtomWaitTimeout"] = 4000
	}
	return browsertest.OpenWith(t, engine, extra)
}

// A scene is a fresh Page and a site of its own, on a browser that others have used.
type scene struct {
	testing.TB
	*page.Page
	ctx     context.Context
	engine  browsertest.Engine
	session *webdriver.Session
	hub     *webdrivertest.Hub
	mux     *http.ServeMux
	site    string
	pages   int

	mu   sync.Mutex
	hits int
}

func newScene(t testing.TB, engine browsertest.Engine, session *webdriver.Session, hub *webdrivertest.Hub) *scene {
	s := &scene{TB: t, ctx: t.Context(), engine: engine, session: session, hub: hub, mux: http.NewServeMux()}
	s.Page = page.New(page.Direct(session), page.Options{Remote: s.on(browsertest.IOS, browsertest.Android)})
	s.mux.HandleFunc("/hit", func(http.ResponseWriter, *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hits++
	})
	server := httptest.NewServer(s.mux)
	s.site = server.URL
	t.Cleanup(func() {
		hub.ClearFaults()
		if !s.on(browsertest.IOS, browsertest.Android) { // There each Page sets its own.
			// A navigation with a near deadline leaves the driver's limit short, which the next scene's Page cannot know.
			_ = session.SetTimeouts(context.Background(), webdriver.Timeouts{PageLoad: new(30 * time.Second)})
		}
		if t.Failed() {
			_ = session.DismissAlert(context.Background())
		}
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

// phones maps Appium's real code to the imitation of the same phone.
var phones = map[browsertest.Engine]browsertest.Engine{
	browsertest.AppiumIOS: browsertest.IOS, browsertest.AppiumIOS7: browsertest.IOS, browsertest.AppiumAndroid: browsertest.Android,
}

// on reports whether the engine is one of engines, in which a phone stands for both its imitation and Appium's real code.
func (s *scene) on(engines ...browsertest.Engine) bool {
	return slices.Contains(engines, s.engine) || slices.Contains(engines, phones[s.engine])
}

// only skips a scenario that is about our own logic or one driver, on the other engines.
func (s *scene) only(engines ...browsertest.Engine) {
	if !s.on(engines...) {
		s.Skipf("runs on %v", engines)
	}
}

// serve publishes a page and returns its address. header holds names and values.
func (s *scene) serve(body string, header ...string) string {
	s.pages++
	path := fmt.Sprintf("/page%d", s.pages)
	s.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		fmt.Fprint(w, `<!doctype html><meta name=viewport content="width=device-width">`, body)
	})
	return s.site + path
}

// foreign returns address on another origin of the same server.
func foreign(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

func (s *scene) open(body string, header ...string) string {
	s.Helper()
	address := s.serve(body, header...)
	s.visit(address)
	return address
}

func (s *scene) visit(address string) {
	s.Helper()
	if nav, err := s.Navigate(s.ctx, address); err != nil || !nav.Completed {
		s.Fatalf("Navigate = %+v, %v", nav, err)
	}
}

func (s *scene) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// fails checks err's kind, and that its message has each of words.
func (s *scene) fails(err, want error, words ...string) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got %v, want %v", err, want)
	}
	s.has(err.Error(), words...)
}

func (s *scene) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("missing %q in:\n%.2000s", part, text)
		}
	}
}

func (s *scene) lacks(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.Errorf("found %q in:\n%.2000s", part, text)
		}
	}
}

// impatient returns a page for calls that are meant to run out of time. Its
// short timeout ends the waiting but no request, so load cannot change the error.
func (s *scene) impatient() *page.Page {
	return page.New(page.Direct(s.session), page.Options{Timeout: 200 * time.Millisecond})
}

// is checks the JSON value of a JavaScript expression.
func (s *scene) is(expression, want string) {
	s.Helper()
	if got, err := s.Evaluate(s.ctx, expression); err != nil || string(got) != want {
		s.Errorf("%s = %s, %v; want %s", expression, got, err, want)
	}
}

func (s *scene) run(expression string) {
	s.Helper()
	s.ok(errOf(s.Evaluate(s.ctx, expression)))
}

func (s *scene) see(text string) {
	s.Helper()
	s.ok(errOf(s.Wait(s.ctx, page.Target{}, page.HasText(text))))
}

func (s *scene) outline() string {
	s.Helper()
	outline, err := s.Outline(s.ctx, page.OutlineOptions{})
	s.ok(err)
	return outline.Text
}

var refSuffix = regexp.MustCompile(` \[ref=(\w+)\]`)

func withoutRefs(outline string) string { return refSuffix.ReplaceAllString(outline, "") }

// ref returns the ref on the outline's first line that has text.
func (s *scene) ref(text string) page.Target {
	s.Helper()
	outline := s.outline()
	for line := range strings.Lines(outline) {
		if match := refSuffix.FindStringSubmatch(line); match != nil && strings.Contains(line, text) {
			return page.Ref(match[1])
		}
	}
	s.Fatalf("no %q in:\n%s", text, outline)
	return page.Target{}
}

// requests returns what step sent.
func (s *scene) requests(step func()) []webdrivertest.Request {
	before := len(s.hub.Requests())
	step()
	return s.hub.Requests()[before:]
}

func (s *scene) hitCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits
}

func errOf[T any](_ T, err error) error { return err }
