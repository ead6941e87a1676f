package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
)

var journeyScenarios = []func(*scene){requestBudgets, journeyInOneRun, todoList}

// requestBudgets holds Chromium to the budget, and logs the other engines' counts.
func requestBudgets(s *scene) {
	site := fixture.Start()
	defer site.Close()
	var report []string
	requests, uploaded := 0, 0
	step := func(name string, budget int, do func() error) {
		sent := s.requests(func() { s.ok(do()) })
		if len(sent) > budget && s.on(browsertest.Chromium, browsertest.ChromiumPhone) {
			s.Errorf("%s sent %d requests, over its budget of %d: %v", name, len(sent), budget, sent)
		}
		for _, request := range sent {
			requests, uploaded = requests+1, uploaded+len(request.Body)
		}
		report = append(report, fmt.Sprint(name, " ", len(sent)))
	}
	step("navigate", 2, func() error { return errOf(s.Navigate(s.ctx, site.URL+"/journey/")) })
	step("form", 2*5+1, func() error {
		return s.FillForm(s.ctx,
			page.Field{Target: page.CSS("#name"), Value: "Ada Lovelace"}, page.Field{Target: page.CSS("#email"), Value: "ada@example.test"},
			page.Field{Target: page.CSS("#city"), Value: "Oslo"}, page.Field{Target: page.CSS("#country"), Value: "Norway"},
			page.Field{Target: page.CSS("#terms"), Value: "true"})
	})
	step("click", 3, func() error { return s.Click(s.ctx, page.CSS("#submit")) })
	step("wait", 1, func() error { return errOf(s.Wait(s.ctx, page.CSS("#result"), page.HasText(fixture.JourneyResult))) })
	step("click in a frame", 3, func() error { return s.Click(s.ctx, page.CSS("#pay").In("#payment")) })
	step("outline", 1, func() error { return errOf(s.Outline(s.ctx, page.OutlineOptions{})) })
	report = append(report, fmt.Sprintf("journey %d (%d bytes up)", requests, uploaded))
	if s.on(browsertest.Chromium) && (requests > 24 || uploaded > maxJourneyUpload) {
		s.Errorf("the journey took %d requests and uploaded %d bytes", requests, uploaded)
	}
	step("snapshot", 1, func() error { return errOf(s.Snapshot(s.ctx, 0)) })
	step("fill", 3, func() error { return s.Fill(s.ctx, page.CSS("#city"), "Bergen") })
	s.Log(strings.Join(report, ", "))
}

func journeyInOneRun(s *scene) {
	site := fixture.Start()
	defer site.Close()
	var outline page.Outline
	sent := s.requests(func() {
		s.ok(s.Run(s.ctx,
			page.Navigate(site.URL+"/journey/"),
			page.Fill(page.CSS("#name"), "Ada Lovelace"), page.Fill(page.CSS("#email"), "ada@example.test"), page.Fill(page.CSS("#city"), "Oslo"),
			page.Select(page.CSS("#country"), "Norway"), page.Check(page.CSS("#terms")), page.Click(page.CSS("#submit")),
			page.Wait(page.CSS("#result"), page.HasText(fixture.JourneyResult)), page.Click(page.CSS("#pay").In("#payment")),
			page.ReadOutline(page.OutlineOptions{}, &outline)))
	})
	s.has(outline.Text, fixture.JourneyResult, `button "Sun"`)
	uploaded := 0
	for _, request := range sent {
		uploaded += len(request.Body)
	}
	s.Logf("%d requests, %d bytes up", len(sent), uploaded)
	if s.on(browsertest.Chromium) && (len(sent) > 15 || uploaded > maxJourneyUpload) {
		s.Errorf("the journey took %d requests and uploaded %d bytes: %v", len(sent), uploaded, sent)
	}
}

// maxJourneyUpload keeps the script library from growing unnoticed.
const maxJourneyUpload = 32_000

func todoList(s *scene) {
	site := fixture.Start()
	defer site.Close()
	s.visit(site.URL + "/todos/")
	for _, title := range []string{"Buy milk", "Walk the dog", "Write tests"} {
		s.ok(s.Fill(s.ctx, page.Name("New todo"), title, page.Submit()))
	}
	s.ok(s.Check(s.ctx, page.Name("Toggle Walk the dog")))
	outline := s.outline()
	s.has(outline, `"Buy milk"`, `checkbox "Toggle Walk the dog" checked`, `"Write tests"`)
	if s.Logf("the outline has %d bytes", len(outline)); len(outline) >= 1200 {
		s.Errorf("the outline is too long:\n%s", outline)
	}
}

// BenchmarkOutline reads a whole page of so many elements from Chromium, through a hub without latency.
func BenchmarkOutline(b *testing.B) {
	session, hub := browsertest.Open(b, browsertest.Chromium)
	const row = `<li><h3>Item %[1]d</h3><p>A <b>fine</b> thing</p><div><a href="#%[1]d">Details</a>
		<label><span>Count</span> <input value=1></label><button>Add</button></div></li>`
	for _, elements := range []int{1_000, 10_000, 100_000} {
		b.Run(fmt.Sprint(elements), func(b *testing.B) {
			var body strings.Builder
			for i := range elements / 10 {
				fmt.Fprintf(&body, row, i)
			}
			s := newScene(b, browsertest.Chromium, session, hub)
			s.open("<ul>" + body.String() + "</ul>")
			s.outline()
			for b.Loop() {
				s.outline()
			}
		})
	}
}
