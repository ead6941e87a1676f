package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const loginPage = `<!doctype html><meta name=viewport content="width=device-width"><title>Log in</title>
<style>input, button { display: block; margin: 16px; width: 70%; height: 40px; font-size: 16px }</style>
<form method=post><input id=user name=user placeholder=Name><input id=password name=password type=password placeholder=Password><button>Log in</button></form>`

// loginSite reports each form that it receives as "name/password".
func loginSite(t *testing.T) (address string, logins chan string) {
	logins = make(chan string, 16)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			logins <- r.FormValue("user") + "/" + r.FormValue("password")
		}
		fmt.Fprint(w, loginPage)
	}))
	t.Cleanup(site.Close)
	return site.URL, logins
}

func wantLogin(t *testing.T, logins chan string, want string) {
	t.Helper()
	select {
	case got := <-logins:
		if got != want {
			t.Errorf("the site got %q, want %q", got, want)
		}
	case <-time.After(waitLimit):
		t.Fatalf("the site never got %q", want)
	}
}

// clicksAndTypes goes at a person's pace, and waits for nothing.
func (p person) clicksAndTypes(at [2]float64, keys string) {
	p.t.Helper()
	box := evaluate[page.Bounds](p.t, p.Page, `document.querySelector("#screen").getBoundingClientRect().toJSON()`)
	move := webdriver.PointerMove(nil, int(box.X+at[0]*box.Width), int(box.Y+at[1]*box.Height), 0)
	check(p.t, p.driver.Perform(p.t.Context(), webdriver.Mouse(move, webdriver.PointerDown(0), webdriver.PointerUp(0))))
	var actions []webdriver.Action
	for _, key := range keys {
		actions = append(actions, webdriver.Pause(150*time.Millisecond), webdriver.KeyDown(string(key)), webdriver.KeyUp(string(key)))
	}
	check(p.t, p.driver.Perform(p.t.Context(), webdriver.Keyboard(actions...)))
}

// holdsThePicture keeps the one on show, as a slow device does, until the function is called.
func (p person) holdsThePicture() (release func()) {
	p.t.Helper()
	p.sees("#screen:not(.stale)")
	evaluate[bool](p.t, p.Page, `((decode, held) => !(HTMLImageElement.prototype.decode = function () { return held.then(() => decode.call(this)) }))(
		HTMLImageElement.prototype.decode, new Promise((resolve) => window.releasePicture = resolve))`)
	return func() { evaluate[bool](p.t, p.Page, `!releasePicture()`) }
}

func TestALoginAtHumanSpeed(t *testing.T) {
	t.Parallel()
	phones := map[browsertest.Engine]browsertest.Engine{browsertest.IOS: browsertest.IOS}
	if testenv.All() {
		phones[browsertest.Android], phones[browsertest.AppiumIOS] = browsertest.Android, browsertest.IOS
	}
	for engine, platform := range phones {
		t.Run(string(engine), func(t *testing.T) {
			address, logins := loginSite(t)
			hub := browsertest.Hub(t, engine, webdrivertest.Options{PlainHTTP: true, Latency: 100 * time.Millisecond})
			config := gridConfig(hub, platform)
			if platform == browsertest.IOS {
				config = strings.Replace(config, "chrome", "safari", 1)
			}
			r := newRig(t, config, nil)
			device := r.open(panel.Request{Target: string(platform) + "_phone", URL: address})
			name, password := centre(t, device, "#user"), centre(t, device, "#password")
			request, err := device.RequestHandoff(agent, "Please log in.")
			check(t, err)
			atHandBack := make(chan int, 1)
			go func() {
				_ = device.AwaitHandoff(t.Context(), agent, request) // A failure leaves no login to count.
				atHandBack <- len(logins)
			}()

			you := r.person(browsertest.Chromium)
			defer you.holdsThePicture()() // so that the second tap is on one from before the keyboard
			you.clicksAndTypes(name, "anna")
			time.Sleep(500 * time.Millisecond)
			you.clicksAndTypes(password, "hunter2-secret"+webdriver.KeyEnter)
			you.clicks("button", "Hand back")
			select {
			case received := <-atHandBack:
				if received != 1 {
					t.Error("the agent went on before the form was submitted")
				}
			case <-time.After(waitLimit):
				t.Fatalf("no hand back: %s", evaluate[string](t, you.Page, `document.querySelector("#input-problem").textContent`))
			}
			wantLogin(t, logins, "anna/hunter2-secret")
			you.sees("#audit li:nth-child(2)", "18 characters", "2 taps", "1 key")
			you.sees("#audit li:nth-child(3)", "Handoff", "checkout-agent")
		})
	}
}

func TestAPersonStepsInAndOut(t *testing.T) {
	t.Parallel()
	address, logins := loginSite(t)
	hub := browsertest.Hub(t, browsertest.Chromium, webdrivertest.Options{PlainHTTP: true})
	r := newRig(t, gridConfig(hub, "linux"), nil)
	device := r.open(panel.Request{Target: "linux_phone", URL: address})
	onDevice := func(expression string) string { return evaluate[string](t, device.Browser().Page, expression) }
	fields := func() string { return onDevice(`user.value + "/" + password.value`) }
	name, password := centre(t, device, "#user"), centre(t, device, "#password")
	you := r.person(browsertest.Chromium)
	const textField = `document.querySelector("#type-text")`

	t.Log("Passing through the picture, and the click that steps in, send nothing.")
	you.sees("#screen:not(.stale)")
	check(t, you.Press(t.Context(), page.CSS("#tabs-toggle"), "Tab", 1))
	you.sees("#screen:focus")
	you.presses("x" + webdriver.KeyTab)
	you.sees("#type-text:focus")
	you.drags(name, name)
	you.sees("#screen-help", "Press Esc")
	you.presses(webdriver.KeyEscape + webdriver.KeyTab)
	you.sees("#type-text:focus")
	check(t, agentReload(t, device))

	t.Log("Shortcuts reach the page.")
	you.clicks("button", "Take over")
	you.taps(device, "#user")
	you.presses("wrong")
	you.pressesWith(webdriver.KeyControl, "a")
	you.presses("right")
	if got := fields(); got != "right/" {
		t.Errorf("after Ctrl+A the fields hold %q", got)
	}
	you.pressesWith(webdriver.KeyShift, webdriver.KeyHome)
	you.presses("anna")

	t.Log("After a refused tap, keys go nowhere until the person acts.")
	// A picture that still shows the page as it is stays good to tap on, so the key must change the page.
	onDevice(`addEventListener("keydown", () => document.body.style.background = "ivory", {once: true}), ""`)
	release := you.holdsThePicture()
	you.presses(webdriver.KeyPageDown)
	you.clicksAndTypes(password, "s")
	you.sees("#typing-stopped")
	you.presses("secret")
	you.enters("Text to type", "secret")
	you.sees("#input-problem", "coordinates_unreliable")
	you.sees("#typing-stopped", "Typing is stopped")
	if got := fields(); got != "anna/" {
		t.Errorf("after a refused tap the fields hold %q", got)
	}
	release()
	you.looks("stopped")

	t.Log("The text is hidden, and the Enter button sends it first.")
	you.taps(device, "#password")
	you.sees("#type-text[type=password]")
	you.clicks("button", "Enter")
	wantLogin(t, logins, "anna/secret")

	t.Log("Each dialog takes the focus, and starts empty.")
	you.sees("#screen:not(.working)")
	onDevice(`setTimeout(() => window.answers = [prompt("First?"), confirm("Second?"), prompt("Third?", "its default")].join(), 500), ""`)
	you.sees("#page-dialog:focus", "First?")
	check(t, you.Fill(t.Context(), page.Name("Answer"), "never mind"))
	you.clicks("button", "Dismiss")
	for _, question := range []string{"Second?", "Third?"} {
		you.sees("#page-dialog:focus", question)
		you.clicks("button", "Accept")
	}
	you.sees("#screen:focus")
	if got := onDevice(`answers`); got != ",true,its default" {
		t.Errorf("the dialogs got %q", got)
	}

	t.Log("The text outlasts neither Hand back nor a change of panel.")
	check(t, you.Fill(t.Context(), page.Name("Text to type"), "left over"))
	// The next poll overtakes an answer this slow, which must still move the focus.
	evaluate[bool](t, you.Page, `((send, slow) => !(window.fetch = async (address, options) => {
		const answer = await send(address, options);
		if (slow && /panels$/.test(address)) await new Promise((resolve) => setTimeout(resolve, 1500));
		slow ||= /hand-back$/.test(address);
		return answer;
	}))(fetch)`)
	you.clicks("button", "Hand back")
	you.sees("#take-over:focus")
	afterHandBack := evaluate[string](t, you.Page, textField+".value")
	check(t, you.Fill(t.Context(), page.Name("Text to type"), "left over"))
	other := r.open(panel.Request{Target: "linux_phone"})
	check(t, you.Click(t.Context(), page.CSS("#link-"+other.ID())))
	you.sees("#facts", other.ID())
	if onOther := evaluate[string](t, you.Page, textField+".value"); afterHandBack+onOther != "" {
		t.Errorf("the field holds %q after Hand back, and %q on another panel", afterHandBack, onOther)
	}
}
