package page_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// chromedriver runs a script again when a navigation meets it, in whichever document is then there.
var repeatScenarios = []func(*scene){repeatedScriptsChangeNothing, repeatedDispatchLoadsOnce, pageChangesBeforeASelect, measuringOutlivesALoad}

const scriptCommand = "POST /session/*/execute/*"

// repeat sends the scripts among requests again, as a driver would.
func (s *scene) repeat(requests ...webdrivertest.Request) {
	s.Helper()
	for _, request := range requests {
		if !request.Is(scriptCommand) {
			continue
		}
		var body struct {
			Script string
			Args   []any
		}
		s.ok(json.Unmarshal(request.Body, &body))
		execute := s.session.Execute
		if strings.HasSuffix(request.Path, "/async") {
			execute = s.session.ExecuteAsync
		}
		s.ok(errOf(execute(s.ctx, body.Script, body.Args...)))
	}
}

func repeatedScriptsChangeNothing(s *scene) {
	address := s.serve(`<select id=menu><option>Choose<option>Delete</select><input id=day type=date><input id=line value=old>
		<textarea id=area></textarea><p style="height:9000px"><script>inputs=0;addEventListener("input",()=>inputs++)</script>`)
	loads := 0
	// load leaves the new document without the library, which then travels with the next action.
	load := func() {
		loads++
		s.ok(s.session.Navigate(s.ctx, fmt.Sprint(address, "?", loads)))
		s.await(fmt.Sprintf("location.search=='?%d'&&window.inputs===0", loads))
	}
	heard := func(what, want string) {
		if got, err := s.session.Execute(s.ctx, "return inputs"); err != nil || string(got) != want {
			s.Errorf("%s: the page had %s inputs, want %s (%v)", what, got, want, err)
		}
	}
	for _, field := range [][2]string{{"#menu", "Delete"}, {"#day", "2024-03-04"}, {"#line", ""}, {"#area", "one\ttab"}} {
		load()
		sent := s.requests(func() { s.ok(s.FillForm(s.ctx, page.Field{Target: page.CSS(field[0]), Value: field[1]})) })
		// A menu of actions goes back to its first option, so its state does not show that it has acted.
		s.ok(errOf(s.session.Execute(s.ctx, "menu.selectedIndex=0;line.value='old'")))
		s.repeat(sent...)
		heard(field[0]+" in the same document", "1")
		for _, request := range sent {
			load()
			s.repeat(request)
			heard(field[0]+" in the next document", "0")
		}
	}
	load()
	s.repeat(s.requests(func() { s.ok(errOf(s.Scroll(s.ctx, page.Target{}, 0, 100))) })...)
	s.is("Math.round(scrollY)", "100")
}

// await waits for a condition behind the Page's back, so that no library is installed.
func (s *scene) await(condition string) {
	s.Helper()
	for ctx := s.within(30 * time.Second); ctx.Err() == nil; {
		if got, _ := s.session.Execute(ctx, "return "+condition); string(got) == "true" {
			return
		}
	}
	s.Fatalf("never true: %s", condition)
}

func repeatedDispatchLoadsOnce(s *scene) {
	s.open("before")
	once := s.serve(`<p>arrived<script>sessionStorage.loads=+(sessionStorage.loads||0)+1</script>`)
	sent := s.requests(func() { s.ok(errOf(s.Navigate(s.ctx, once, page.UntilDispatched))) })
	s.await("!!sessionStorage.loads")
	s.repeat(sent[len(sent)-1])
	s.is("new Promise(done=>setTimeout(done,300)).then(()=>sessionStorage.loads)", `"1"`)
}

func pageChangesBeforeASelect(s *scene) {
	const menu = `<select id=menu><option>name<option>price</select>`
	// meanwhile runs change after the select was found ready, and before it is set.
	meanwhile := func(change func()) error {
		hold := make(chan struct{})
		found := s.hub.Inject(webdrivertest.Fault{BodyContains: `"op":"prepareField"`, Hold: hold})
		selected := make(chan error, 1)
		go func() { selected <- s.Select(s.ctx, page.CSS("#menu"), "price") }()
		<-found
		change()
		close(hold)
		return <-selected
	}
	s.open(menu)
	s.ok(meanwhile(func() { s.ok(errOf(s.session.Execute(s.ctx, "menu.outerHTML=arguments[0]", menu))) }))
	s.is("menu.value", `"price"`)

	s.open(menu)
	other := s.serve(menu + "<p id=other>")
	s.fails(meanwhile(func() {
		s.ok(s.session.Navigate(s.ctx, other))
		s.await("!!window.other&&performance.now()>200")
	}), page.ErrDocumentChanged, "look at the page")
	s.is("menu.value", `"name"`)
}

// A new tab is often still loading when it is first read.
func measuringOutlivesALoad(s *scene) {
	s.open("<title>Loaded</title>")
	interrupt := func() {
		s.hub.Inject(webdrivertest.Fault{
			BodyContains: `"op":"measure"`, Status: http.StatusInternalServerError,
			Body: `{"value":{"error":"javascript error","message":"Document was unloaded"}}`,
		})
	}
	interrupt()
	if tab, err := s.SelectTab(s.ctx, ""); err != nil || tab.Title != "Loaded" {
		s.Errorf("SelectTab = %+v, %v", tab, err)
	}
	interrupt()
	s.ok(errOf(s.Tabs(s.ctx)))
	interrupt()
	s.ok(errOf(s.Screenshot(s.ctx)))
}
