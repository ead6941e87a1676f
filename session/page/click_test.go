package page_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var clickScenarios = []func(*scene){
	clickIsTrustedAndSingle, clickWaitsUntilUsable, clickNamesWhatIsInTheWay, clickUnderStickyBarsAndInScrollAreas,
	clickFollowsALink, clickThatNeverArrivesFails, clickWhoseReplyIsLostIsNotRepeated, clickThatWouldStrayIsStopped,
	lostLookIsNoUnknownOutcome, clickThatSlipsFails, clickNeverLandsOnTheNextPage, doubleClickAndHover, pressKeys, targetsMustBeUnique, deadlineGivesTheTypedError,
	stableTargetsSurviveAReordering,
}

// clickLog records the id of whatever is clicked, and whether a script did it.
const clickLog = `<script>log=[];addEventListener("click",e=>log.push(e.target.id+(e.isTrusted?"":" untrusted")))</script>`

// onClick aims a fault at the request that carries a click.
func (s *scene) onClick(f webdrivertest.Fault) {
	if f.Command = "POST /session/*/actions"; s.on(browsertest.IOS) {
		f.Command, f.BodyContains = scriptCommand, "mobile: tap"
	}
	s.hub.Inject(f)
}

// placeThePage gets over with the tap by which iOS finds the page on the screen.
func (s *scene) placeThePage() {
	s.open(`<button>First</button>`)
	s.ok(s.Click(s.ctx, page.Name("First")))
}

func clickIsTrustedAndSingle(s *scene) {
	s.open(clickLog + `<button id=above>Above</button><br><button id=pay>Pay</button>
		<p style="width:120px">some words <a id=wrapped href="#x">a link that wraps</a> and more</p>`)
	s.ok(s.Click(s.ctx, page.Role("button", "Pay")))
	s.ok(s.Click(s.ctx, page.Name("A LINK that wraps")))
	s.is("log", `["pay","wrapped"]`)
}

func clickWaitsUntilUsable(s *scene) {
	s.open(clickLog + `<button id=b disabled style="position:relative">Go</button><div id=veil style="position:fixed;inset:0"></div>
		<script>setTimeout(()=>b.disabled=false,200);setTimeout(()=>{veil.remove()
		let left=0;(function slide(){b.style.left=(left+=10)+"px";if(left<200)requestAnimationFrame(slide)})()},400)</script>`)
	s.ok(s.Click(s.ctx, page.CSS("#b")))
	s.is("log", `["b"]`)
}

func clickNamesWhatIsInTheWay(s *scene) {
	s.open(clickLog + `<button id=off disabled>Off</button><div aria-disabled=true><button id=aria>Aria</button></div>
		<button id=hidden hidden>Hidden</button>
		<div style="position:relative"><button id=under>Under</button><div role=dialog aria-label="Cookie notice" style="position:absolute;inset:0"></div></div>`)
	p := s.impatient()
	s.fails(p.Click(s.ctx, page.CSS("#off")), page.ErrDisabled, `button "Off"`)
	s.fails(p.Click(s.ctx, page.CSS("#aria")), page.ErrDisabled)
	s.fails(p.Click(s.ctx, page.CSS("#hidden")), page.ErrNotVisible)
	s.fails(p.Click(s.ctx, page.CSS("#under")), page.ErrObscured, `dialog "Cookie notice"`)
	s.fails(p.Click(s.ctx, page.CSS("#none")), page.ErrNoSuchElement)
	s.fails(p.Click(s.ctx, page.CSS("a[")), page.ErrInvalidSelector)
	s.is("log", `[]`)
}

func clickUnderStickyBarsAndInScrollAreas(s *scene) {
	s.open(clickLog + `<style>html{scroll-behavior:smooth}</style>
		<div id=bar style="position:fixed;top:0;left:0;right:0;height:60vh;background:gray"></div><div style="height:2000px"></div>
		<button id=low>Low</button><div style="height:2000px"></div>
		<div style="height:80px;overflow:auto"><div style="height:900px"></div><button id=inner>Inner</button></div><div style="height:2000px"></div>`)
	for _, id := range []string{"#inner", "#low"} {
		s.ok(s.Click(s.ctx, page.CSS(id)))
	}
	s.is("log", `["inner","low"]`)
}

func clickFollowsALink(s *scene) {
	next := s.serve(`<title>Next</title>arrived`)
	s.open(`<a href="` + next + `">Onward</a>`)
	s.ok(s.Click(s.ctx, page.Role("link", "Onward")))
	s.ok(errOf(s.Wait(s.ctx, page.Target{}, page.HasURL(next), page.HasText("arrived"))))
	if state := s.State(); state.URL != next || state.Title != "Next" {
		s.Errorf("State = %+v", state)
	}
}

func clickThatNeverArrivesFails(s *scene) {
	s.only(browsertest.Chromium, browsertest.IOS)
	s.placeThePage()
	s.open(`<button>Pay</button>`)
	s.onClick(webdrivertest.Fault{NotRun: true})
	requests := s.requests(func() { s.fails(s.Click(s.ctx, page.Name("Pay")), page.ErrInputFailed) })
	if sent := len(slices.DeleteFunc(requests, func(r webdrivertest.Request) bool {
		return !r.Is("POST /session/*/actions") && !bytes.Contains(r.Body, []byte("mobile: tap"))
	})); sent != 1 {
		s.Errorf("%d clicks were sent", sent)
	}
}

func clickWhoseReplyIsLostIsNotRepeated(s *scene) {
	s.only(browsertest.Chromium, browsertest.IOS, browsertest.Android)
	s.placeThePage()
	s.open(clickLog + `<button id=pay>Pay</button>`)
	s.onClick(webdrivertest.Fault{Drop: true})
	s.fails(s.Click(s.ctx, page.Name("Pay")), page.ErrOutcomeUnknown)
	s.hub.Inject(webdrivertest.Fault{BodyContains: `"op":"confirmInput"`, Drop: true})
	s.fails(s.Click(s.ctx, page.Name("Pay")), page.ErrOutcomeUnknown)
	s.onClick(webdrivertest.Fault{Status: 404, Body: `{"value":{"error":"stale element reference"}}`})
	s.fails(s.Click(s.ctx, page.Name("Pay")), page.ErrOutcomeUnknown)
	s.is("log", `["pay","pay","pay"]`)
}

// The page shifts between the check and the press, as it may in the 200 ms that a command travels.
func clickThatWouldStrayIsStopped(s *scene) {
	s.only(browsertest.Chromium, browsertest.Firefox, browsertest.WebKit, browsertest.AppiumIOS, browsertest.AppiumIOS7)
	s.open(clickLog + `<div style="height:150px"></div><button id=keep>Keep</button>
		<button id=erase style="position:fixed;inset:0;width:100%;display:none">Erase</button>
		<script>keep.addEventListener("mousemove",()=>{erase.style.display="";setTimeout(()=>erase.remove(),1500)},{once:true})</script>`)
	s.ok(s.Click(s.ctx, page.CSS("#keep")))
	s.is("log", `["keep"]`)
}

func lostLookIsNoUnknownOutcome(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<input><button>Pay</button>`)
	for _, call := range []func(context.Context) error{
		func(ctx context.Context) error { return s.Click(ctx, page.Name("Pay")) },
		func(ctx context.Context) error { return s.Fill(ctx, page.CSS("input"), "text") },
		func(ctx context.Context) error { return errOf(s.Snapshot(ctx, 0)) },
		func(ctx context.Context) error { return errOf(s.Screenshot(ctx)) },
	} {
		s.hub.Inject(webdrivertest.Fault{Drop: true})
		dropped := call(s.ctx)
		s.fails(dropped, webdriver.ErrTransport)

		ctx, cancel := context.WithCancel(s.ctx)
		struck := s.hub.Inject(webdrivertest.Fault{Hold: ctx.Done(), Drop: true})
		go func() { <-struck; cancel() }()
		abandoned := call(ctx)
		s.fails(abandoned, page.ErrUnresponsive)
		if err := errors.Join(dropped, abandoned); errors.Is(err, page.ErrOutcomeUnknown) {
			s.Errorf("no input was sent, yet: %v", err)
		}
	}
}

func clickThatSlipsFails(s *scene) {
	s.only(browsertest.Chromium, browsertest.Android, browsertest.IOS)
	s.open(clickLog + `<div style="height:300px"><button id=shy onpointerdown="this.style.marginLeft='200px'">Shy</button></div>
		<button id=menu onpointerdown="list.hidden=false">Menu</button><div id=list hidden style="position:fixed;inset:0"></div>`)
	s.fails(s.Click(s.ctx, page.CSS("#shy")), page.ErrInputFailed, "moved away")
	s.is("log", `[]`)
	s.ok(s.Click(s.ctx, page.CSS("#menu")))
}

// The page navigates between the check and the press.
func clickNeverLandsOnTheNextPage(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone, browsertest.IOS, browsertest.Android)
	next := s.serve(clickLog + `<button id=erase>Erase</button>`)
	s.placeThePage()
	s.open(`<button>Keep</button>`)
	keep := s.ref("Keep")
	release, done := make(chan struct{}), make(chan error)
	checked := s.hub.Inject(webdrivertest.Fault{BodyContains: `"op":"aim"`, Hold: release})
	go func() { done <- s.Click(s.ctx, keep) }()
	<-checked
	err := s.session.Navigate(s.ctx, next)
	s.await("!!window.erase&&performance.now()>200")
	close(release)
	s.fails(<-done, page.ErrStaleReference)
	s.ok(err)
	s.is("log", `[]`)
}

func doubleClickAndHover(s *scene) {
	s.open(`<p id=row ondblclick="this.textContent='editing'">row</p>
		<style>#menu a{display:none}#menu:hover a{display:inline}</style><div id=menu>Menu <a href=#item>Item</a></div>`)
	if s.on(browsertest.IOS, browsertest.ChromiumPhone) {
		s.fails(s.Hover(s.ctx, page.CSS("#menu")), page.ErrUnsupported)
		return
	}
	s.ok(s.Click(s.ctx, page.CSS("#row"), page.Times(2)))
	s.is("row.textContent", `"editing"`)
	s.ok(s.Hover(s.ctx, page.CSS("#menu")))
	s.ok(s.Hover(s.ctx, page.CSS("#menu")))
	s.has(s.outline(), `link "Item"`)
}

func pressKeys(s *scene) {
	s.open(`<input id=a value=abcd><input id=b><p id=plain>plain</p>`)
	s.ok(s.Press(s.ctx, page.CSS("#a"), "End", 1))
	s.ok(s.Press(s.ctx, page.Target{}, "backspace", 2))
	s.ok(s.Type(s.ctx, "Zé"))
	s.ok(s.Press(s.ctx, page.CSS("#b"), "Shift+Tab", 1))
	s.is("[a.value,document.activeElement.id]", `["abZé","a"]`)
	s.fails(s.impatient().Press(s.ctx, page.CSS("#plain"), "Enter", 1), page.ErrNotFocused)
}

func targetsMustBeUnique(s *scene) {
	s.open(clickLog + `<button>Remove</button><button id=second>Remove</button><button id=all>Remove all</button>
		<button hidden>Save</button><h2>Save</h2><button id=save>Save</button><h3><a id=link href=#l>Story</a></h3>`)
	s.fails(s.Click(s.ctx, page.Role("button", "Remove")), page.ErrAmbiguousTarget, "2 elements", "[ref=")
	s.fails(s.impatient().Click(s.ctx, page.Role("button", "all")), page.ErrNoSuchElement, `similar: button "Remove all"`)
	s.fails(s.impatient().Click(s.ctx, page.Role("button", "Story")), page.ErrNoSuchElement, `link "Story"`)
	s.ok(s.Click(s.ctx, page.Role("button", "Save")))
	s.ok(s.Click(s.ctx, page.Name("Story")))
	s.is("log", `["save","link"]`)

	for selector, want := range map[string]page.Target{"#all": page.Role("button", "Remove all"), "#second": page.CSS(`button[id="second"]`)} {
		if got, err := s.StableTarget(s.ctx, page.CSS(selector)); got != want || err != nil {
			s.Errorf("StableTarget(%s) = %v, %v", selector, got, err)
		}
	}
}

func deadlineGivesTheTypedError(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<button disabled>Off</button>`)
	ctx, cancel := context.WithTimeout(s.ctx, 4500*time.Millisecond)
	defer cancel()
	s.fails(s.Click(ctx, page.Name("Off")), page.ErrDisabled)
}
