package originhttp_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/horizon-browser/sdk/internal/originhttp"
)

func TestParse(t *testing.T) {
	for endpoint, want := range map[string]string{
		"https://Grid.example.net:443/wd/hub//": "https://grid.example.net /wd/hub",
		"http://localhost:4723":                 "http://localhost:4723 ",
		"http://[::1]:80/":                      "http://[::1] ",
		"http://127.8.0.1:8080":                 "http://127.8.0.1:8080 ",
	} {
		u, err := originhttp.Parse(endpoint)
		if err != nil || originhttp.Origin(u)+" "+u.Path != want {
			t.Errorf("Parse(%q) = %v, %v; want origin and path %q", endpoint, u, err, want)
		}
	}
	for endpoint, want := range map[string]string{
		"https://ada:hunter2@grid.example.net":   "user name or password",
		"https://ada:hunter2/x@grid.example.net": "user name or password",
		"https://grid.example.net/?key=hunter2":  "query",
		"https://grid.example.net/#hunter2":      "fragment",
		"http://grid.example.net":                "must be https",
		"http://localhost.example.net":           "must be https",
		"ftp://localhost":                        "must be https",
		"grid.example.net/wd/hub":                "must be a URL",
		"https://grid.example.net:hunter2":       "must be a URL",
		"https://grid.example.net:70000":         "must be a URL",
		"":                                       "must be a URL",
	} {
		_, err := originhttp.Parse(endpoint)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q) = %v; want %q and no password", endpoint, err, want)
		}
	}
}

func TestCredentialStaysOnItsOrigin(t *testing.T) {
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization")+" by "+r.UserAgent())
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	}))
	defer own.Close()
	endpoint, err := originhttp.Parse(own.URL)
	if err != nil {
		t.Fatal(err)
	}
	client := originhttp.NewClient(endpoint, "Bearer hunter2", nil)

	resp, err := client.Get(own.URL)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	if seen := resp.Header.Get("Seen"); seen != "Bearer hunter2 by "+originhttp.UserAgent {
		t.Errorf("the origin saw %q", seen)
	}
	if resp, err = client.Get(other.URL); err == nil {
		resp.Body.Close()
	}
	if !errors.Is(err, originhttp.ErrOtherOrigin) || strays.Load() != 0 {
		t.Errorf("the other origin got %d requests, and the error is %v", strays.Load(), err)
	}
	if printed := fmt.Sprintf("%#v", client.Transport); strings.Contains(printed, "hunter2") {
		t.Errorf("the transport prints its credential: %s", printed)
	}
}
