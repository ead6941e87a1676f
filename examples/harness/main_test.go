package harness

import (
	"errors"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/sessiontest"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

var (
	// devices holds two of each target, which the tests share and which are reset between them.
	devices = sessiontest.Pool{Size: 2}
	app     = newShop()
	appURL  string
)

func TestMain(m *testing.M) {
	devices.Warm() // A cloud takes a while to hand over a phone, so ask before starting the application.
	server := httptest.NewServer(app)
	appURL = server.URL
	code := devices.Run(m)
	server.Close()
	os.Exit(code)
}

// A user is one test on one browser. Its methods end the test if they fail,
// and the pool then keeps a screenshot and an outline of the page.
type user struct {
	t *testing.T
	*browser.Browser
}

// asStranger runs test on each target, in parallel with the other tests.
func asStranger(t *testing.T, test func(user)) {
	t.Parallel()
	_, err := launch.Find(launch.Options{})
	if errors.Is(err, launch.ErrUnavailable) && os.Getenv("HORIZON_BROWSER_TARGET") == "" && os.Getenv("CI") == "" {
		t.Skip(err) // A developer without a browser can run the other tests. CI must have one.
	}
	devices.Each(t, nil, func(t *testing.T, b *browser.Browser) { test(user{t, b}) })
}

var (
	loginLock sync.Mutex
	login     *page.Storage
)

// asCustomer is asStranger, signed in. Only the first test fills in the form; the others load its cookies.
func asCustomer(t *testing.T, test func(user)) {
	asStranger(t, func(u user) {
		u.resumeLogin()
		test(u)
	})
}

func (u user) resumeLogin() {
	loginLock.Lock()
	defer loginLock.Unlock()
	var err error
	if login == nil {
		u.signIn(shopPassword)
		u.expect(page.Role("heading", "Welcome back"))
		login, err = u.SaveStorage(u.t.Context())
	} else {
		_, err = u.LoadStorage(u.t.Context(), login)
	}
	u.must(err)
}

func (u user) signIn(password string) {
	u.t.Helper()
	u.visit("/login")
	u.must(u.Fill(u.t.Context(), page.Role("textbox", "Email"), "ada@example.test"))
	// A secret is typed only into this origin, and is masked in errors and evidence.
	u.must(u.Fill(u.t.Context(), page.Role("textbox", "Password"), password, page.Secret(appURL), page.Submit()))
}

func (u user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u user) visit(path string) {
	u.t.Helper()
	_, err := u.Navigate(u.t.Context(), appURL+path)
	u.must(err)
}

func (u user) click(target page.Target) {
	u.t.Helper()
	u.must(u.Click(u.t.Context(), target))
}

// expect waits until target is visible and meets the conditions.
func (u user) expect(target page.Target, conditions ...page.Condition) {
	u.t.Helper()
	_, err := u.Wait(u.t.Context(), target, conditions...)
	u.must(err)
}
