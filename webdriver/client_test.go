package webdriver_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const (
	username = "canary-user"
	password = "canary p@ss/word"
	click    = "POST /session/*/element/*/click"
)

func connect(t *testing.T, opts webdriver.Options) (*webdriver.Client, *webdrivertest.Hub) {
	t.Helper()
	hub := webdrivertest.NewHub(webdrivertest.Options{Username: username, Password: password})
	t.Cleanup(hub.Close)
	opts.Auth, opts.TLS = webdriver.BasicAuth(username, password), hub.TLSConfig()
	client := must(webdriver.NewRemote(hub.URL, opts))
	t.Cleanup(client.Close)
	return client, hub
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFailuresSayHowFarTheCommandGot(t *testing.T) {
	const mayHaveRun, refused = webdriver.MayHaveRun, webdriver.Refused
	type outcome struct {
		delivery webdriver.Delivery
		code     string
	}
	for name, c := range map[string]struct {
		fault             webdrivertest.Fault
		newSession, click outcome
		says              string
	}{
		"lost reply":      {webdrivertest.Fault{Drop: true}, outcome{mayHaveRun, "outcome_unknown"}, outcome{mayHaveRun, "outcome_unknown"}, "no reply"},
		"gateway timeout": {webdrivertest.Fault{Status: 504, Body: "<html>"}, outcome{mayHaveRun, "outcome_unknown"}, outcome{mayHaveRun, "outcome_unknown"}, "http 504"},
		"redirect": {webdrivertest.Fault{Status: 307, Header: http.Header{"Location": {"/wd/hub/session"}}},
			outcome{mayHaveRun, "outcome_unknown"}, outcome{mayHaveRun, "outcome_unknown"}, "never followed"},
		"empty 200":      {webdrivertest.Fault{Status: 200}, outcome{mayHaveRun, "outcome_unknown"}, outcome{mayHaveRun, "outcome_unknown"}, "empty"},
		"login page":     {webdrivertest.Fault{Status: 200, Body: "<h1>Sign in"}, outcome{mayHaveRun, "outcome_unknown"}, outcome{mayHaveRun, "outcome_unknown"}, "Sign in"},
		"plain 401":      {webdrivertest.Fault{Status: 401, Body: "Who?"}, outcome{refused, "authentication_failed"}, outcome{refused, "authentication_failed"}, "credential"},
		"HTML 404":       {webdrivertest.Fault{Status: 404, Body: "<html>"}, outcome{refused, "protocol_error"}, outcome{refused, "protocol_error"}, "path"},
		"429":            {webdrivertest.Fault{Status: 429}, outcome{refused, "rate_limited"}, outcome{refused, "rate_limited"}, "429"},
		"HTML 503":       {webdrivertest.Fault{Status: 503, Body: "<html>"}, outcome{refused, "transport_error"}, outcome{mayHaveRun, "outcome_unknown"}, "503"},
		"without a code": {webdrivertest.Fault{Status: 400, Body: `{"value":{"message":"nope"}}`}, outcome{refused, "protocol_error"}, outcome{refused, "protocol_error"}, "nope"},
		"W3C refusal": {webdrivertest.Fault{Status: 400, Body: `{"value":{"error":"invalid argument","message":"bad"}}`},
			outcome{refused, "invalid_argument"}, outcome{refused, "invalid_argument"}, "bad"},
		"W3C timeout": {webdrivertest.Fault{Status: 500, Body: `{"value":{"error":"timeout","message":"slow"}}`},
			outcome{refused, "timeout"}, outcome{mayHaveRun, "timeout"}, "slow"},
		"legacy failure in a 200": {webdrivertest.Fault{Status: 200, Body: `{"sessionId":"","status":13,"value":{"message":"terminated"}}`},
			outcome{refused, "unknown_error"}, outcome{mayHaveRun, "unknown_error"}, "terminated"},
	} {
		t.Run(name, func(t *testing.T) {
			client, hub := connect(t, webdriver.Options{})
			session := must(client.NewSession(t.Context(), nil))
			check := func(command string, err error, want outcome, requests int) {
				t.Helper()
				if got := (outcome{webdriver.DeliveryOf(err), fault.CodeOf(err)}); got != want || !strings.Contains(err.Error(), c.says) {
					t.Errorf("%s: %v is %v; want %v and %q", command, err, got, want, c.says)
				}
				if n := hub.Count(command); n != requests {
					t.Errorf("%s reached the hub %d times, want %d", command, n, requests)
				}
			}
			c.fault.Times = -1
			hub.Inject(c.fault)
			check(click, session.Element("pay").Click(t.Context()), c.click, 1)
			_, err := client.NewSession(t.Context(), nil)
			check("POST /session", err, c.newSession, 2)
		})
	}
}

func TestNotSent(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, errCancelled := client.NewSession(cancelled, nil)
	_, errUnencodable := client.NewSession(t.Context(), webdriver.Capabilities{"x:y": func() {}})
	_, errUntrusted := must(webdriver.NewRemote(hub.URL, webdriver.Options{})).NewSession(t.Context(), nil)
	errNoID := client.Attach("").Delete(t.Context())
	hub.Close()
	_, errClosed := client.NewSession(t.Context(), nil)

	for _, err := range []error{errCancelled, errUnencodable, errUntrusted, errNoID, errClosed} {
		if webdriver.DeliveryOf(err) != webdriver.NotSent || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%v; want not sent, and no address", err)
		}
	}
	if !errors.Is(errCancelled, context.Canceled) || !errors.Is(errClosed, webdriver.ErrTransport) || hub.Count("") != 0 {
		t.Errorf("got %v and %v after %d requests", errCancelled, errClosed, hub.Count(""))
	}
}

func TestAllocationAndCommandTimeoutsAreSeparate(t *testing.T) {
	client, hub := connect(t, webdriver.Options{CommandTimeout: 100 * time.Millisecond})
	hub.Inject(webdrivertest.Fault{Command: "POST /session", Delay: 300 * time.Millisecond})
	session := must(client.NewSession(t.Context(), nil))
	hub.Inject(webdrivertest.Fault{Hold: t.Context().Done()})
	if _, err := session.URL(t.Context()); !errors.Is(err, context.DeadlineExceeded) || fault.CodeOf(err) != "transport_error" {
		t.Errorf("a slow read failed with %v (%s)", err, fault.CodeOf(err))
	}
}

func TestRepliesAreBounded(t *testing.T) {
	client, hub := connect(t, webdriver.Options{MaxReplyBytes: 1000})
	hub.Inject(webdrivertest.Fault{Status: 200, Body: `{"value":{"message":"` + strings.Repeat("x", 1000) + `"}}`})
	if _, err := client.Status(t.Context()); !errors.Is(err, webdriver.ErrProtocol) || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func TestLegacyDialect(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	answer := func(body string) { hub.Inject(webdrivertest.Fault{Status: 200, Body: body}) }

	answer(`{"sessionId":"old","status":0,"value":{"browserName":"safari"}}`)
	session := must(client.NewSession(t.Context(), nil))
	if session.ID() != "old" || session.Capabilities().Text("browserName") != "safari" {
		t.Errorf("got session %q with %v", session.ID(), session.Capabilities())
	}
	answer(`{"status":0,"value":{"ELEMENT":"7"}}`)
	if id := must(session.Find(t.Context(), webdriver.ByCSS("a"))).ID(); id != "7" {
		t.Errorf("got element %q", id)
	}
	for body, want := range map[string]error{
		`{"status":7,"value":{"message":"none"}}`: webdriver.ErrNoSuchElement,
		`{"value":{"ELEMENT":""}}`:                webdriver.ErrProtocol,
		`{"value":null}`:                          webdriver.ErrProtocol,
	} {
		answer(body)
		if _, err := session.Find(t.Context(), webdriver.ByCSS("a")); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", body, err, want)
		}
	}
	answer(`{"value":{"sessionId":"","capabilities":{}}}`)
	if _, err := client.NewSession(t.Context(), nil); !errors.Is(err, webdriver.ErrOutcomeUnknown) {
		t.Errorf("an empty session id gave %v", err)
	}
}

func TestAFailureUnderHTTP200IsNoSuccess(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	session := must(client.NewSession(t.Context(), nil))
	const stale = `{"value":{"error":"stale element reference","message":"gone"}}`
	for body, want := range map[string]error{
		stale: webdriver.ErrStaleElement,
		`{"status":"error","message":"the device is offline"}`: webdriver.ErrOutcomeUnknown,
	} {
		hub.Inject(webdrivertest.Fault{Status: 200, Body: body})
		if err := session.Element("pay").Click(t.Context()); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", body, err, want)
		}
	}
	hub.Inject(webdrivertest.Fault{Status: 200, Body: stale})
	if _, err := session.Execute(t.Context(), "return lastFailure"); err != nil {
		t.Errorf("a script's result was taken for a failure: %v", err)
	}
}

func TestAUserNameDoesNotHideAReason(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{Username: "al", Password: password})
	defer hub.Close()
	client := must(webdriver.NewRemote(hub.URL, webdriver.Options{Auth: webdriver.BasicAuth("al", password), TLS: hub.TLSConfig()}))
	if _, err := client.Attach("gone").Title(t.Context()); !errors.Is(err, webdriver.ErrInvalidSession) {
		t.Errorf("got %v, want an invalid session id", err)
	}
}

func TestNothingShowsASecret(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	session := must(client.NewSession(t.Context(), nil))
	secrets := []string{
		username, password, url.QueryEscape(password), session.ID(),
		base64.StdEncoding.EncodeToString([]byte(username + ":" + password)),
	}
	echo := strings.Join(secrets, " ")
	shown := fmt.Sprintf("%v %+v %#v %+v %#v", session, *session, session, client, webdriver.BasicAuth(username, password))
	for _, f := range []webdrivertest.Fault{
		{Drop: true}, {Status: 500, Body: echo}, {Status: 200, Body: echo},
		{Status: 500, Body: fmt.Sprintf(`{"value":{"error":%q,"message":%[1]q}}`, echo)},
		{Status: 500, Body: "see https://cdn.example.net/video.mp4?signature=canary"},
		{Status: 500, Body: strings.Repeat("x", 590) + password},
	} {
		hub.Inject(f)
		err := session.Refresh(t.Context())
		shown += fmt.Sprintf(" %v %#v %v", err, err, errors.Join(err.(interface{ Unwrap() []error }).Unwrap()...))
	}
	for _, secret := range append(secrets, "canary") {
		if strings.Contains(shown, secret) {
			t.Errorf("%q shows in %s", secret, shown)
		}
	}
}

func TestEndpoints(t *testing.T) {
	if _, err := webdriver.NewLocal("https://grid.example.net", webdriver.Options{}); !errors.Is(err, webdriver.ErrInvalidEndpoint) {
		t.Errorf("a local client of a hub: %v", err)
	}
	if _, err := webdriver.NewRemote("http://grid.example.net", webdriver.Options{}); !errors.Is(err, webdriver.ErrInvalidEndpoint) {
		t.Errorf("plain HTTP to a hub: %v", err)
	}
	if !must(webdriver.NewRemote("http://localhost:4723", webdriver.Options{})).Plaintext() {
		t.Error("a loopback grid without TLS is not labelled")
	}
}

func TestCommandsShareAConnection(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{Token: "token"})
	defer hub.Close()
	var connections atomic.Int32
	front := httptest.NewUnstartedServer(hub)
	front.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	front.StartTLS()
	defer front.Close()

	client := must(webdriver.NewRemote(front.URL+"/wd/hub", webdriver.Options{Auth: webdriver.BearerAuth("token"), TLS: hub.TLSConfig()}))
	session := must(client.NewSession(t.Context(), nil))
	for range 5 {
		must(session.URL(t.Context()))
	}
	if n := connections.Load(); n != 1 {
		t.Errorf("6 commands took %d connections", n)
	}
}

func TestAWindowThatAppiumClosedIsNoFailure(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	hub.Handle("DELETE /session/*/window", func(webdrivertest.Request) webdrivertest.Response { return webdrivertest.Value(true) })
	if remaining, err := must(client.NewSession(t.Context(), nil)).CloseWindow(t.Context()); remaining != nil || err != nil {
		t.Errorf("%v, %v", remaining, err)
	}
}
