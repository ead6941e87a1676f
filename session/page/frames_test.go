package page_test

import (
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
)

var frameScenarios = []func(*scene){sameOriginFrames, crossOriginFrames, dialogOnClick, dialogInAFrame, newTabs, cookies}

const paymentFrame = `<label>Holder <input></label><button onclick="this.textContent='Paid '+event.isTrusted">Pay</button>`

func sameOriginFrames(s *scene) {
	middle := s.serve(`<p>Middle</p><iframe title=Inner style="border:7px solid;padding:5px" src="` + s.serve(paymentFrame) + `"></iframe>`)
	s.open(`<div style="height:1500px"></div><iframe id=outer title=Outer style="width:350px;height:300px" src="` + middle + `"></iframe>`)
	s.run(`new Promise(r=>document.readyState=="complete"?r():onload=r)`)
	s.ok(errOf(s.Wait(s.ctx, page.Name("Middle").In("#outer"))))
	s.ok(s.Fill(s.ctx, s.ref("Holder"), "Ada"))
	s.ok(s.Click(s.ctx, s.ref(`"Pay"`)))
	s.has(withoutRefs(s.outline()), "iframe \"Outer\"\n text \"Middle\"\n iframe \"Inner\"\n  textbox \"Holder\" value=\"Ada\"\n  button \"Paid true\"")
}

func crossOriginFrames(s *scene) {
	s.open(`<title>Top</title><input id=top1><div style="height:1500px"></div><iframe id=pay title=Payment src="` + foreign(s.serve(paymentFrame)) + `"></iframe>`)
	s.run(`new Promise(r=>document.readyState=="complete"?r():onload=r)`)
	pay := page.Role("button", "Pay").In("#pay")
	if s.on(browsertest.IOS) {
		s.has(s.outline(), `iframe "Payment" unreachable`)
		s.fails(s.Click(s.ctx, pay), page.ErrFrameUnreachable)
		s.is("document.title", `"Top"`)
		return
	}
	if stable, err := s.StableTarget(s.ctx, s.ref(`button "Pay"`)); err != nil || stable != pay.In(`iframe[id="pay"]`) {
		s.Errorf("StableTarget = %v, %v", stable, err)
	}
	s.ok(s.FillForm(s.ctx, page.Field{Target: page.CSS("#top1"), Value: "top"}, page.Field{Target: s.ref("Holder"), Value: "Ad"}))
	if s.on(browsertest.WebKit) { // Its top document does not notice that the focus went into the frame.
		s.ok(s.Fill(s.ctx, s.ref("Holder"), "Ada"))
	} else {
		s.ok(s.Type(s.ctx, "a"))
	}
	s.ok(s.Click(s.ctx, pay))
	s.has(withoutRefs(s.outline()), "iframe \"Payment\"\n textbox \"Holder\" value=\"Ada\"\n button \"Paid true\"")
	snapshot, err := s.Snapshot(s.ctx, 0)
	if err != nil || snapshot.Title != "Top" || !slices.ContainsFunc(snapshot.Nodes, func(n page.Node) bool { return n.Name == "Paid true" && n.Bounds == nil }) {
		s.Errorf("Snapshot = %+v, %v", snapshot, err)
	}
	if _, err := s.session.Find(s.ctx, webdriver.ByCSS("#top1")); err != nil {
		s.Errorf("the driver was left in the frame: %v", err)
	}
	holder := s.ref("Holder")
	s.run("pay.remove()")
	s.fails(s.Click(s.ctx, holder), page.ErrStaleReference)
}

func (s *scene) dialogSays(text string) {
	s.Helper()
	if dialog := s.State().Dialog; dialog == nil || dialog.Text != text {
		s.Fatalf("the dialog is %+v, want %q", dialog, text)
	}
}

func dialogOnClick(s *scene) {
	s.open(`<button onclick="answer=prompt('Your name?')">Ask</button><button onclick="answer=confirm('Sure?')">Confirm</button>`)
	s.ok(s.Click(s.ctx, page.Name("Ask")))
	s.dialogSays("Your name?")
	s.fails(errOf(s.LiveFrame(s.ctx)), page.ErrDialogOpen)
	s.fails(errOf(s.Snapshot(s.ctx, 0)), page.ErrDialogOpen, "Your name?")
	s.fails(errOf(s.Navigate(s.ctx, s.site)), page.ErrDialogOpen)
	s.ok(errOf(s.AcceptDialog(s.ctx, "Ada")))
	s.is("answer", `"Ada"`)
	s.ok(s.Click(s.ctx, page.Name("Confirm")))
	if dialog, err := s.DismissDialog(s.ctx); err != nil || dialog.Text != "Sure?" || s.State().Dialog != nil {
		s.Errorf("DismissDialog = %v, %v", dialog, err)
	}
	s.is("answer", "false")
	s.fails(errOf(s.DismissDialog(s.ctx)), page.ErrNoDialog)
}

func dialogOnLoad(s *scene) {
	s.open(`<script>alert("Welcome")</script><p>Behind</p>`)
	s.dialogSays("Welcome")
	s.ok(errOf(s.AcceptDialog(s.ctx, "")))
	s.see("Behind")
	s.run(`setTimeout(()=>alert("Later"),500)`)
	s.fails(errOf(s.Wait(s.ctx, page.CSS("#none"))), page.ErrDialogOpen, "Later")
	s.ok(errOf(s.AcceptDialog(s.ctx, "")))
}

func dialogInAFrame(s *scene) {
	s.open(`<title>Top</title><iframe src="` + s.serve(`<button onclick="alert('Inside')">Go</button>`) + `"></iframe>`)
	s.ok(s.Click(s.ctx, page.Name("Go").In("iframe")))
	s.dialogSays("Inside")
	s.ok(errOf(s.AcceptDialog(s.ctx, "")))
	s.is("document.title", `"Top"`)
}

func newTabs(s *scene) {
	popup := s.serve(`<title>Popup</title><button onclick="window.close()">Finish</button>`)
	s.open(`<title>Home</title><a target=_blank href="` + popup + `">Link</a><button onclick="child=window.open('` + popup + `')">Script</button>`)
	openTab := func(name string) string {
		s.ok(s.Click(s.ctx, page.Name(name)))
		opened := s.State().NewTabs
		if len(opened) != 1 {
			s.Fatalf("%s announced %v", name, opened)
		}
		s.ok(errOf(s.SelectTab(s.ctx, opened[0])))
		s.see("Finish")
		return opened[0]
	}
	id := openTab("Link")
	if tabs, err := s.Tabs(s.ctx); err != nil || len(tabs) != 2 || tabs[0].Title != "Home" || tabs[1] != (page.Tab{ID: id, URL: popup, Title: "Popup", Current: true}) {
		s.Errorf("Tabs = %+v, %v", tabs, err)
	}
	s.ok(s.CloseTab(s.ctx, ""))
	s.fails(errOf(s.SelectTab(s.ctx, id)), page.ErrNoSuchTab)
	s.fails(s.CloseTab(s.ctx, ""), page.ErrInvalidInput, "last tab")

	openTab("Script")
	s.ok(s.Click(s.ctx, page.Name("Finish")))
	// The tab may close during the click or just after it.
	if _, err := s.Wait(s.ctx, page.Name("Script"), page.Within(5*time.Second)); err != nil {
		s.fails(err, page.ErrTabClosed)
	}
	s.is("[document.title,child.closed,/native code/.test(open)]", `["Home",true,true]`)
}

func cookies(s *scene) {
	s.open("cookies")
	s.ok(s.ClearCookies(s.ctx))
	s.ok(s.SetCookie(s.ctx, webdriver.Cookie{Name: "a", Value: "1"}))
	s.ok(s.SetCookie(s.ctx, webdriver.Cookie{Name: "b", Value: "2"}))
	s.ok(s.DeleteCookie(s.ctx, "a"))
	if all, err := s.Cookies(s.ctx); err != nil || len(all) != 1 || all[0].Value != "2" {
		s.Errorf("Cookies = %v, %v", all, err)
	}
}
