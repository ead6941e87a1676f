package cli

import (
	"cmp"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/devicecheck"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// onAppium runs test for a user whose target "phone" is on a plain Appium
// server: one with the usual driver, or in the wider suite each of them.
func onAppium(t *testing.T, usual browsertest.Engine, test func(*testing.T, *testUser, browsertest.Engine)) {
	engines := []browsertest.Engine{usual}
	if testenv.All() {
		engines = []browsertest.Engine{browsertest.AppiumIOS, browsertest.AppiumIOS7, browsertest.AppiumAndroid}
	}
	t.Parallel() // Appium mostly waits
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			hub := browsertest.Hub(t, engine, webdrivertest.Options{PlainHTTP: true})
			phone := `browser_name: safari, platform_name: iOS, capability_extensions: { "appium:automationName": XCUITest }`
			if engine == browsertest.AppiumAndroid {
				phone = `browser_name: chrome, platform_name: Android, capability_extensions: { "appium:automationName": UiAutomator2 }`
			}
			u := newTestUser(t)
			u.write("root/config.yaml", `browser:
  remote:
    providers: { appium: { adapter: webdriver, endpoint: "`+hub.URL+`" } }
    targets: { phone: { provider: appium, device: { kind: any }, `+phone+` } }`)
			test(t, u, engine)
			if billed := hub.Sessions(); len(billed) != 1 || !billed[0].Deleted {
				t.Errorf("the hub has the sessions %+v", billed)
			}
		})
	}
}

// A signInSite sends whoever signs in to another site, as a payment does.
type signInSite struct {
	mu       sync.Mutex
	received []string
}

var signInPages = map[string]string{
	"/login": `<form method=post action=/session><label>User <input name=user type=email value=old@example.test></label>
		<label>Password <input name=password type=password></label><button>Sign in</button></form>`,
	"/account": `<h1>Account</h1><a href=/checkout>Check out</a>`,
	"/bank": `<h1>Bank</h1><button onclick="fetch('/answer?' + confirm('Pay 5?')).then(() => this.after('Answered'))">Pay</button>
		<a href=/receipt target=_blank>Receipt</a>`,
	"/receipt": `<body style="background: #0f0"><button onclick="fetch('/print?' + (innerWidth > innerHeight ? 'wide' : 'tall')).then(() => this.after('Printed'))">Print</button>`,
}

func (s *signInSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/favicon.ico" {
		return
	}
	_ = r.ParseForm() // a bad form shows in the record
	host, port, _ := strings.Cut(r.Host, ":")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = append(s.received, strings.TrimSpace(host+r.URL.RequestURI()+" "+r.PostForm.Encode()))
	switch r.URL.Path {
	case "/session":
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	case "/checkout":
		http.Redirect(w, r, "http://localhost:"+port+"/bank", http.StatusFound)
	default:
		fmt.Fprint(w, `<!doctype html><meta name=viewport content="width=device-width">`, signInPages[r.URL.Path])
	}
}

func TestAPlanRunsThroughAppium(t *testing.T) {
	onAppium(t, browsertest.AppiumIOS, func(t *testing.T, u *testUser, _ browsertest.Engine) {
		journey := fixture.Start()
		defer journey.Close()
		site := &signInSite{}
		server := httptest.NewServer(site)
		defer server.Close()

		u.env = append(u.env, "PASSWORD=correct-horse")
		u.writePlan(
			`journey navigate "url":"`+journey.URL+`/journey/"`,
			`look snapshot "format":"outline"`,
			`form fill_form "fields":[{"selector":"#name","value":"Ada Lovelace"},{"selector":"#email","value":"ada@example.test"},
				{"selector":"#city","value":"Oslo"},{"selector":"#country","value":"Norway"},{"selector":"#terms","value":"true"}]`,
			`submit act "action":"click","selector":"#submit"`,
			`saved wait "selector":"#result","text":"`+fixture.JourneyResult+`"`,
			`charge act "action":"click","selector":"#pay","frame":"#payment"`,
			`charged wait "selector":"#pay","frame":"#payment","text":"Paid"`,

			`login navigate "url":"`+server.URL+`/login"`,
			`user act "action":"fill","role":"textbox","name":"User","value":"ada@example.test"`,
			`enter act "action":"fill","selector":"[type=password]","secret":"PASSWORD","submit":true`,
			`account wait "selector":"h1","text":"Account"`,

			`leave act "action":"click","name":"Check out"`,
			`bank wait "selector":"h1","text":"Bank"`,

			`pay act "action":"click","name":"Pay"`,
			`confirm dialog "operation":"accept"`,
			`answered wait "selector":"body","text":"Answered"`,

			`popup act "action":"click","name":"Receipt"`,
			`select tabs "operation":"select","tab_id":{"$ref":"popup#/new_tabs/0"}`,
			`receipt wait "name":"Print"`,
			`picture screenshot "copy_to_clipboard":false`,

			`turn orientation "orientation":"landscape"`,
			`print act "action":"click","name":"Print"`,
			`printed wait "selector":"body","text":"Printed"`)
		stdout, _ := u.run(0, "run", "plan.json", "--target=phone", "--secret=PASSWORD="+server.URL)

		want := []string{
			"127.0.0.1/login", "127.0.0.1/session password=correct-horse&user=ada%40example.test", "127.0.0.1/account", "127.0.0.1/checkout",
			"localhost/bank", "localhost/answer?true", "localhost/receipt", "localhost/print?wide",
		}
		server.Close()
		if !slices.Equal(site.received, want) || journey.Charges() != 1 {
			t.Errorf("%d charges, and the site received\n%q; want\n%q", journey.Charges(), site.received, want)
		}
		for _, step := range decodeOutput[plan.Report](t, stdout).Steps {
			t.Logf("%5d ms  %s", step.ElapsedMillis, step.ID)
			if step.ID == "picture" {
				expectGreenPage(t, u.read(decodeOutput[struct{ Path string }](t, string(step.Result)).Path))
			}
		}
	})
}

// expectGreenPage fails for a picture of another tab, or one with the browser's bars.
func expectGreenPage(t *testing.T, file string) {
	picture, err := png.Decode(strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	area := picture.Bounds().Inset(4)
	for _, y := range []int{area.Min.Y, area.Max.Y} {
		if r, g, _, _ := picture.At(area.Max.X, y).RGBA(); r != 0 || g != 0xffff {
			t.Errorf("the screenshot of %v does not show the page at y = %d", picture.Bounds(), y)
		}
	}
}

func TestDoctorTriesADevice(t *testing.T) {
	sample, err := os.ReadFile("../devicecheck/testdata/report-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	onAppium(t, browsertest.AppiumAndroid, func(t *testing.T, u *testUser, engine browsertest.Engine) {
		var diagnostics strings.Builder
		cmd := u.command("doctor", "--device=phone", "--json")
		cmd.Stderr = &diagnostics
		output, err := cmd.Output()
		stdout := string(output)
		if first, _, _ := strings.Cut(diagnostics.String(), "\n"); err != nil || !strings.Contains(first, "bills") {
			t.Errorf("%v, after %s", err, &diagnostics)
		}
		// Appium vouches for no device and has no dashboard or tunnel. Safari takes no HttpOnly cookie, and Chrome starts on no site.
		limits := map[string]devicecheck.Status{"identity": devicecheck.Skipped, "mark": devicecheck.Skipped, "cookies": devicecheck.Limited,
			"tunnel": devicecheck.Skipped, "tunnel websocket": devicecheck.Skipped}
		if engine == browsertest.AppiumAndroid {
			limits["cookies"] = devicecheck.Skipped
		}
		results := decodeOutput[devicecheck.Report](t, stdout).Results
		for _, result := range results {
			if result.Status != cmp.Or(limits[result.Check], devicecheck.OK) {
				t.Errorf("%+v", result)
			}
		}
		if want := decodeOutput[devicecheck.Report](t, string(sample)).Results; len(results) < len(want) {
			t.Errorf("only %d of the %d checks ran", len(results), len(want))
		}
	})
}

func TestDoctorReportsABrokenDeviceAndReleasesIt(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true}) // It runs no scripts.
	defer hub.Close()
	u := newTestUser(t)
	u.write("root/config.yaml", `{"browser":{"remote":{"providers":{"hub":{"endpoint":"`+hub.URL+`"}},
		"targets":{"phone":{"provider":"hub","browser_name":"chrome","platform_name":"Android","device":{"kind":"any"}}}}}}`)
	u.run(2, "doctor", "--device=")
	u.run(2, "doctor", "--device=absent")
	stdout, _ := u.run(1, "doctor", "--device=phone")
	if !regexp.MustCompile(`(?s)\nfail +scripts .*\nok +release `).MatchString(stdout) || len(hub.Sessions()) != 1 || len(hub.LiveSessions()) != 0 {
		t.Errorf("sessions %+v after\n%s", hub.Sessions(), stdout)
	}
}
