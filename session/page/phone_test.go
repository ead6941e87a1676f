package page_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// These are the ways in which Appium's drivers differ from a desktop's. Most run everywhere, so that all platforms agree.
var phoneScenarios = []func(*scene){
	keysActivateOnlyWhatTheyWould, enterSubmitsOnce, tabMovesTheFocus, keysEditText, fieldsHoldExactlyTheText, clicksAreRealOrSaySo,
	clickLeadsToAnotherSite, slowPagesAreAwaited, navigationUnderADialog, ourTabStaysOurs, noCallAnswersADialog, refusedScriptNeverRuns,
	cookiesKeepTheirAttributes, largeFilesArriveWhole, waitLetsOthersIn, unfinishedKeysAreNoRefusal,
}

func keysActivateOnlyWhatTheyWould(s *scene) {
	s.open(`<button id=erase>Delete</button><input type=checkbox id=box><a id=link href=#l>Link</a><dialog id=ask><button>OK</button></dialog>
		<script>log=[];addEventListener("click",e=>log.push(e.target.id))</script>`)
	for _, key := range []string{"Tab", "Escape", "x"} {
		for _, id := range []string{"#erase", "#box"} {
			s.ok(s.Press(s.ctx, page.CSS(id), key, 1))
		}
	}
	s.is("[box.checked,...log]", "[false]")
	for _, press := range [][2]string{{"#erase", "Enter"}, {"#erase", "Space"}, {"#box", "Space"}, {"#link", "Enter"}} {
		s.ok(s.Press(s.ctx, page.CSS(press[0]), press[1], 1))
	}
	s.is("[box.checked,...log]", `[true,"erase","erase","box","link"]`)
	s.run("ask.showModal()")
	s.ok(s.Press(s.ctx, page.Target{}, "Escape", 1))
	s.is("ask.open", "false")
}

// login serves a form that posts to the site, and returns what has been posted.
func (s *scene) login(controls string) func() []string {
	var posts []string
	path := fmt.Sprint("/login", s.pages)
	s.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		posts = append(posts, r.FormValue("user")+":"+r.FormValue("word"))
		fmt.Fprint(w, "<p>Welcome")
	})
	s.open(`<form method=post action="` + path + `"><input name=user aria-label=User><input name=word type=password aria-label=Password>` + controls + `</form>`)
	return func() []string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.Clone(posts)
	}
}

func enterSubmitsOnce(s *scene) {
	posted := s.login(`<button>Sign in</button>`)
	s.ok(s.Fill(s.ctx, page.Name("User"), "ada"))
	s.ok(s.Fill(s.ctx, page.Name("Password"), "s3cret-word", page.Secret(s.site), page.Submit()))
	s.see("Welcome")
	if got := posted(); !slices.Equal(got, []string{"ada:s3cret-word"}) {
		s.Errorf("the site received %q", got)
	}
	s.open(`<form onsubmit="log.push('submit');return false"><input id=only onchange="log.push('change')" onblur="log.push('blur')"></form><script>log=[]</script>`)
	s.ok(s.Fill(s.ctx, page.CSS("#only"), "lamp", page.Submit()))
	s.is("[...log,document.activeElement.id]", `["change","submit","only"]`)
}

func tabMovesTheFocus(s *scene) {
	s.open(`<input id=a><input disabled><input hidden><input tabindex=-1><span id=host></span><input id=c value=old>
		<script>host.attachShadow({mode:"open"}).innerHTML="<input>"</script>`)
	s.ok(s.Press(s.ctx, page.CSS("#a"), "Tab", 1))
	s.is("document.activeElement.id", `"host"`)
	s.ok(s.Press(s.ctx, page.Target{}, "Tab", 1))
	s.ok(s.Type(s.ctx, "new"))
	s.is("c.value", `"new"`)
}

func keysEditText(s *scene) {
	s.open(`<textarea id=area>wrong</textarea><select id=menu><option>a<option>b</select>`)
	s.ok(s.Press(s.ctx, page.CSS("#area"), "Control+a", 1))
	s.ok(s.Type(s.ctx, "right"))
	s.ok(s.Press(s.ctx, page.Target{}, "Enter", 1))
	s.ok(s.Type(s.ctx, "gone"))
	s.ok(s.Press(s.ctx, page.Target{}, "Shift+Home", 1))
	s.ok(s.Type(s.ctx, "ac"))
	s.ok(s.Press(s.ctx, page.Target{}, "ArrowLeft", 1))
	s.ok(s.Type(s.ctx, "b"))
	s.is("area.value", `"right\nabc"`)
	if s.on(browsertest.IOS) {
		s.fails(s.Press(s.ctx, page.CSS("#menu"), "ArrowDown", 1), page.ErrUnsupported)
	}
}

func fieldsHoldExactlyTheText(s *scene) {
	s.open(`<input id=mail type=email value=old@shop.test><input id=count type=number value=7><input id=word type=password value=old>`)
	s.ok(s.FillForm(s.ctx, page.Field{Target: page.CSS("#mail"), Value: "a@b.test"}, page.Field{Target: page.CSS("#count"), Value: "-1.5"}, page.Field{Target: page.CSS("#word"), Value: "new"}))
	s.is("[mail.value,count.value,word.value]", `["a@b.test","-1.5","new"]`)
	for id, secret := range map[string]string{"mail": "quiet@place.example", "count": "481516", "word": "open-sesame"} {
		s.ok(s.Fill(s.ctx, page.CSS("#"+id), secret, page.Secret(s.site)))
		s.is(fmt.Sprintf("%s.value===%q", id, secret), "true")
	}
}

func clicksAreRealOrSaySo(s *scene) {
	const body = `<button id=menu onpointerdown="log.push('menu '+event.isTrusted)">Menu</button><span id=host></span>
		<dialog id=ask><button onclick="log.push('ok '+event.isTrusted);ask.close()">OK</button></dialog>
		<script>log=[];host.attachShadow({mode:"open"}).innerHTML="<button onclick='log.push(\"inner \"+event.isTrusted)'>Inner</button>";ask.showModal()</script>`
	clickAll := func(p *page.Page, synthetic bool) {
		s.open(body)
		for _, name := range []string{"OK", "Menu", "Inner"} {
			if s.ok(p.Click(s.ctx, page.Name(name))); p.State().Synthetic != synthetic {
				s.Errorf("after the click on %s, State = %+v", name, p.State())
			}
		}
		s.is("log", fmt.Sprintf(`["ok %[1]t","menu %[1]t","inner %[1]t"]`, !synthetic))
	}
	clickAll(s.Page, false)
	if s.on(browsertest.IOS) { // A cloud may block the command.
		s.onClick(webdrivertest.Fault{NotRun: true, Times: -1, Status: http.StatusNotFound, Body: `{"value":{"error":"unknown method"}}`})
		clickAll(page.New(page.Direct(s.session), page.Options{}), true)
	}
}

func clickLeadsToAnotherSite(s *scene) {
	bank := foreign(s.serve(`<p>Approve the payment</p>`))
	s.mux.HandleFunc("/pay", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(500 * time.Millisecond) // so that a script is waiting when the page goes
		http.Redirect(w, r, bank, http.StatusFound)
	})
	s.open(`<a href=/pay>Pay</a>`)
	s.ok(s.Click(s.ctx, page.Name("Pay")))
	s.ok(errOf(s.Wait(s.ctx, page.Name("Approve the payment"), page.HasURL(bank))))
}

func slowPagesAreAwaited(s *scene) {
	s.only(browsertest.Chromium, browsertest.AppiumIOS, browsertest.AppiumIOS7)
	var loads atomic.Int32
	s.mux.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2500 * time.Millisecond) // longer than iOS's driver is left to wait
		fmt.Fprint(w, "<title>", loads.Add(1), "</title>")
	})
	s.visit(s.site + "/slow")
	s.ok(s.Reload(s.ctx))
	if title := s.State().Title; title != "2" {
		s.Errorf("after the reload, the title is %q", title)
	}
}

func unfinishedKeysAreNoRefusal(s *scene) {
	s.only(browsertest.AppiumIOS)
	if !testenv.All() {
		s.Skip("`make test-all` has the time")
	}
	s.open(`<input id=field onkeydown="for (const end = Date.now() + 100; Date.now() < end;);">`)
	text := strings.Repeat("abcdefg", 20)
	s.fails(s.impatient().Fill(s.ctx, page.CSS("#field"), text), page.ErrOutcomeUnknown, "busy")
	_, err := s.Wait(s.ctx, page.CSS("#field"), page.HasValue(text), page.Within(time.Minute))
	s.ok(err)
}

func navigationUnderADialog(s *scene) {
	address := s.open(`<p>Stay</p>`)
	s.openDialogUnnoticed()
	s.fails(errOf(s.Navigate(s.ctx, s.site+"/hit")), page.ErrDialogOpen, "Unnoticed")
	s.ok(errOf(s.AcceptDialog(s.ctx, "")))
	s.is("new Promise(r=>setTimeout(r,300)).then(()=>location.href)", strconv.Quote(address))
	if s.hitCount() != 0 {
		s.Error("the refused navigation happened after all")
	}
}

// openDialogUnnoticed has a timer open a confirm between two calls.
func (s *scene) openDialogUnnoticed() {
	s.run(`void setTimeout(()=>window.answer=confirm("Unnoticed"),700)`)
	for ctx := s.within(20 * time.Second); errOf(s.session.AlertText(ctx)) != nil; time.Sleep(100 * time.Millisecond) {
		s.ok(ctx.Err())
	}
}

func noCallAnswersADialog(s *scene) {
	s.only(browsertest.Chromium, browsertest.Android)
	s.open(`<input id=field><button>Go</button>`)
	s.openDialogUnnoticed()
	for _, call := range []func(*page.Page) error{
		func(p *page.Page) error { return p.Click(s.ctx, page.Name("Go")) },
		func(p *page.Page) error { return errOf(p.LiveFrame(s.ctx)) },
		func(p *page.Page) error { return errOf(p.Cookies(s.ctx)) },
		func(p *page.Page) error { return errOf(p.Scroll(s.ctx, page.Target{}, 0, 9)) },
		func(p *page.Page) error { return p.Reload(s.ctx) },
	} {
		s.fails(call(s.impatient()), page.ErrDialogOpen, "Unnoticed")
	}
	s.ok(errOf(s.AcceptDialog(s.ctx, "")))
	s.is("answer", "true")
}

func refusedScriptNeverRuns(s *scene) {
	s.only(browsertest.Chromium, browsertest.IOS)
	s.open(clickLog + `<button id=go>Go</button><p style="height:300vh">`)
	for _, call := range []func() error{
		func() error { return errOf(s.Evaluate(s.ctx, `log.push("evaluated")`)) },
		func() error { return errOf(s.Scroll(s.ctx, page.Target{}, 0, 99)) },
	} {
		s.openDialogUnnoticed()
		s.fails(call(), page.ErrDialogOpen)
		s.ok(errOf(s.DismissDialog(s.ctx)))
	}
	s.ok(s.Click(s.ctx, page.CSS("#go")))
	s.is("[scrollY,...log]", `[0,"go"]`)
}

func ourTabStaysOurs(s *scene) {
	s.only(browsertest.Chromium, browsertest.AppiumIOS, browsertest.AppiumIOS7)
	s.open(clickLog + `<title>Home</title><button id=late onclick="setTimeout(()=>child=window.open('` + s.serve(`<title>Advert</title><button>Buy</button>`) + `'),800)">Open</button><button id=buy>Buy</button>`)
	s.ok(s.Click(s.ctx, page.Name("Open")))
	for ctx := s.within(20 * time.Second); ; time.Sleep(300 * time.Millisecond) {
		handles, err := s.session.Windows(ctx)
		if s.ok(err); len(handles) == 2 {
			break
		}
	}
	s.is("new Promise(r=>setTimeout(r,300)).then(()=>document.title)", `"Home"`)
	s.ok(s.Click(s.ctx, page.Name("Buy")))
	if s.on(browsertest.IOS) { // A real tap would land on the tab in front.
		s.is("log", `["late","buy untrusted"]`)
	} else {
		s.is("log", `["late","buy"]`)
	}
	tabs, err := s.Tabs(s.ctx)
	if err != nil || len(tabs) != 2 || !tabs[0].Current || tabs[1].Title != "Advert" {
		s.Fatalf("Tabs = %+v, %v", tabs, err)
	}
	s.ok(s.CloseTab(s.ctx, tabs[1].ID))
	s.is("document.title", `"Home"`)
}

func cookiesKeepTheirAttributes(s *scene) {
	s.open("cookies")
	s.ok(s.ClearCookies(s.ctx))
	want := webdriver.Cookie{Name: "kept", Value: "a=b", SameSite: "Strict", Expiry: float64(time.Now().Add(time.Hour).Unix())}
	s.ok(s.SetCookie(s.ctx, want))
	got, err := s.Cookies(s.ctx)
	if err != nil || len(got) != 1 || got[0].Value != want.Value || got[0].SameSite != want.SameSite || math.Abs(got[0].Expiry-want.Expiry) > 2 {
		s.Errorf("Cookies = %+v, %v; want %+v", got, err, want)
	}
	if err := s.SetCookie(s.ctx, webdriver.Cookie{Name: "hidden", Value: "1", HTTPOnly: true}); s.on(browsertest.IOS) {
		s.fails(err, page.ErrUnsupported)
		s.fails(s.SetCookie(s.ctx, webdriver.Cookie{Name: "foreign", Value: "1", Domain: "other.test"}), page.ErrInputFailed)
	} else {
		s.ok(err)
	}
	s.is("document.cookie", `"kept=a=b"`)
	s.ok(s.ClearCookies(s.ctx))
}

func largeFilesArriveWhole(s *scene) {
	s.only(browsertest.IOS, browsertest.Android)
	content := make([]byte, 1200<<10)
	for i := range content {
		content[i] = byte(i % 251)
	}
	path, received := filepath.Join(s.TempDir(), "scan.pdf"), make(chan []byte, 1)
	s.ok(os.WriteFile(path, content, 0o600))
	s.mux.HandleFunc("/upload", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- body
	})
	s.open(`<input type=file onchange="sent=fetch('/upload',{method:'POST',body:files[0]})">`)
	s.ok(errOf(s.SetFiles(s.ctx, page.CSS("input"), path)))
	s.is("(await sent).status", "200")
	if !s.Failed() && !bytes.Equal(<-received, content) {
		s.Error("the site received other bytes")
	}
}

func waitLetsOthersIn(s *scene) {
	s.only(browsertest.Chromium, browsertest.IOS)
	s.open(`<button onclick="this.after('Done')">Finish</button>`)
	waiting := s.hub.Inject(webdrivertest.Fault{BodyContains: `"op":"wait"`})
	waited := make(chan error, 1)
	go func() { waited <- errOf(s.Wait(s.ctx, page.Target{}, page.HasText("Done"), page.Within(time.Minute))) }()
	<-waiting
	for range 3 {
		s.ok(errOf(s.LiveFrame(s.ctx)))
	}
	s.ok(s.Click(s.ctx, page.Name("Finish")))
	s.ok(<-waited)
}
