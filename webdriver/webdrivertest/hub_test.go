package webdrivertest_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const newSessionBody = `{"capabilities":{"alwaysMatch":{"browserName":"safari"},"firstMatch":[{"pageLoadStrategy":"eager"}]}}`

func newHub(t *testing.T, opts webdrivertest.Options) *webdrivertest.Hub {
	hub := webdrivertest.NewHub(opts)
	t.Cleanup(hub.Close)
	return hub
}

// send returns status 0 when no reply came.
func send(t *testing.T, hub *webdrivertest.Hub, command, body string, authorization ...string) (status int, reply string) {
	t.Helper()
	method, path, _ := strings.Cut(command, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, hub.URL+path, strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	req.Header["Authorization"] = authorization
	resp, err := (&http.Transport{TLSClientConfig: hub.TLSConfig(), DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data)
}

func create(t *testing.T, hub *webdrivertest.Hub) (path string) {
	t.Helper()
	_, reply := send(t, hub, "POST /session", newSessionBody)
	var created struct{ Value struct{ SessionID string } }
	if err := json.Unmarshal([]byte(reply), &created); err != nil || created.Value.SessionID == "" {
		t.Fatalf("New Session: %s", reply)
	}
	return "/session/" + created.Value.SessionID
}

func TestAuthentication(t *testing.T) {
	basic := webdrivertest.Options{Username: "u", Password: "p"}
	bearer := webdrivertest.Options{Token: "t"}
	for _, c := range []struct {
		opts   webdrivertest.Options
		header string
		want   int
	}{
		{webdrivertest.Options{PlainHTTP: true}, "", 200},
		{basic, "Basic dTpw", 200}, {basic, "Basic dTpx", 401}, {basic, "Bearer ", 401}, {basic, "", 401},
		{bearer, "Bearer t", 200}, {bearer, "Bearer x", 401}, {bearer, "Basic Og==", 401},
	} {
		hub := newHub(t, c.opts)
		if got, _ := send(t, hub, "GET /status", "", c.header); got != c.want || hub.Requests()[0].Status != c.want {
			t.Errorf("%+v with %q: status %d, logged %+v; want %d", c.opts, c.header, got, hub.Requests(), c.want)
		}
	}
}

func TestAccountsFollowSessions(t *testing.T) {
	hub := newHub(t, webdrivertest.Options{MaxSessions: 2})
	first, second := create(t, hub), create(t, hub)
	if _, reply := send(t, hub, "POST /session", newSessionBody); !strings.Contains(reply, "session not created") {
		t.Errorf("third session: %s", reply)
	}
	send(t, hub, "DELETE "+first, "")
	hub.Expire(hub.Sessions()[1].ID)
	create(t, hub)
	for _, path := range []string{first, second, "/session/made-up"} {
		if status, reply := send(t, hub, "GET "+path+"/url", ""); status != 404 || !strings.Contains(reply, "invalid session id") {
			t.Errorf("ended session: %d %s", status, reply)
		}
	}
	all := hub.Sessions()
	if len(all) != 3 || !all[0].Deleted || !all[1].Expired || len(hub.LiveSessions()) != 1 || hub.PeakSessions() != 2 {
		t.Errorf("sessions %+v, peak %d", all, hub.PeakSessions())
	}
	if got := all[0].Requested; got["browserName"] != "safari" || got["pageLoadStrategy"] != "eager" {
		t.Errorf("requested %v", got)
	}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault        webdrivertest.Fault
		status, live int
	}{
		"reply lost":    {webdrivertest.Fault{Drop: true}, 0, 1},
		"request lost":  {webdrivertest.Fault{Drop: true, NotRun: true}, 0, 0},
		"gateway":       {webdrivertest.Fault{Status: 504, Body: "<h1>Timeout</h1>"}, 504, 1},
		"refused":       {webdrivertest.Fault{Status: 429, NotRun: true}, 429, 0},
		"other command": {webdrivertest.Fault{Command: "DELETE /session/*", Drop: true}, 200, 1},
		"other body":    {webdrivertest.Fault{BodyContains: "firefox", Drop: true}, 200, 1},
	} {
		hub := newHub(t, webdrivertest.Options{})
		hub.Inject(c.fault)
		status, _ := send(t, hub, "POST /session", newSessionBody)
		if live := len(hub.LiveSessions()); status != c.status || live != c.live || hub.Count("POST /session") != 1 {
			t.Errorf("%s: status %d and %d live; want %d and %d", name, status, live, c.status, c.live)
		}
	}
}

func TestFaultSkipsAndRepeats(t *testing.T) {
	hub := newHub(t, webdrivertest.Options{})
	hub.Inject(webdrivertest.Fault{Skip: 1, Times: 2, Status: 503})
	for i, want := range []int{200, 503, 503, 200} {
		if got, _ := send(t, hub, "GET /status", ""); got != want {
			t.Errorf("request %d: status %d, want %d", i, got, want)
		}
	}
	hub.Inject(webdrivertest.Fault{Times: -1, Status: 503})
	hub.ClearFaults()
	if got, _ := send(t, hub, "GET /status", ""); got != 200 {
		t.Errorf("status %d after ClearFaults", got)
	}
}

func TestHeldReplyComesAfterTheCommandRan(t *testing.T) {
	hub := newHub(t, webdrivertest.Options{})
	hold, replied := make(chan struct{}), make(chan int)
	struck := hub.Inject(webdrivertest.Fault{Hold: hold})
	go func() {
		status, _ := send(t, hub, "POST /session", newSessionBody)
		replied <- status
	}()
	<-struck
	if len(hub.LiveSessions()) != 1 || hub.Requests()[0].Status != 0 {
		t.Errorf("while held: %+v, %+v", hub.Sessions(), hub.Requests())
	}
	close(hold)
	if status := <-replied; status != 200 {
		t.Errorf("status %d", status)
	}
}

func TestIdleSessionExpiresButBusyOneDoesNot(t *testing.T) {
	const limit = 500 * time.Millisecond
	hub := newHub(t, webdrivertest.Options{IdleExpiry: limit, PlainHTTP: true})
	hub.Handle("GET /session/*/source", func(webdrivertest.Request) webdrivertest.Response {
		time.Sleep(2 * limit)
		return webdrivertest.Value(len(hub.LiveSessions()))
	})
	if _, reply := send(t, hub, "GET "+create(t, hub)+"/source", ""); reply != `{"value":1}` {
		t.Errorf("busy session: %s", reply)
	}
	for !hub.Sessions()[0].Expired {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestUpstreamGetsItsOwnCapabilitiesAndNoCredentials(t *testing.T) {
	driver := newHub(t, webdrivertest.Options{PlainHTTP: true})
	hub := newHub(t, webdrivertest.Options{
		Token:                "t",
		Upstream:             driver.URL,
		UpstreamCapabilities: map[string]any{"browserName": "chrome"},
		Capabilities:         map[string]any{"deviceModel": "Test Phone"},
	})
	if _, reply := send(t, hub, "POST /session", newSessionBody, "Bearer t"); !strings.Contains(reply, "Test Phone") {
		t.Errorf("reply %s", reply)
	}
	if got := driver.Sessions()[0].Requested; got["browserName"] != "chrome" || got["pageLoadStrategy"] != "eager" {
		t.Errorf("the driver was asked for %v", got)
	}
	if got := driver.Requests()[0].Header.Get("Authorization"); got != "" {
		t.Errorf("the driver saw %q", got)
	}
	hub.Close()
	if live := driver.LiveSessions(); len(live) != 0 {
		t.Errorf("Close left %v", live)
	}
}
