package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestEachEngineLoadsAPage(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Hello</title>")
	}))
	defer site.Close()
	for _, engine := range []Engine{Chromium, Firefox, WebKit} {
		t.Run(string(engine), func(t *testing.T) {
			session, hub := Open(t, engine)
			// Tests of cross-origin frames need the second name.
			for _, url := range []string{site.URL, strings.Replace(site.URL, "127.0.0.1", "localhost", 1)} {
				if err := session.Navigate(t.Context(), url); err != nil {
					t.Fatal(err)
				}
			}
			if title, err := session.Title(t.Context()); title != "Hello" || hub.Count("") != 4 {
				t.Errorf("title %q, %v, after %v", title, err, hub.Requests())
			}
		})
	}
}
