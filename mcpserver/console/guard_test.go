package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGuard(t *testing.T) {
	g := newGuard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte("inside " + r.URL.Path)) }))
	serve := func(method, path string, change func(*http.Request)) *httptest.ResponseRecorder {
		r := httptest.NewRequest(method, "http://127.0.0.1:7700"+path, nil)
		r.RemoteAddr = "127.0.0.1:50000"
		change(r)
		w := httptest.NewRecorder()
		g.ServeHTTP(w, r)
		return w
	}

	entry := serve(http.MethodGet, "/?token="+g.token, func(*http.Request) {})
	cookie, err := http.ParseSetCookie(entry.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	folder := entry.Header().Get("Location")
	if strings.Contains(folder, g.token) || !cookie.HttpOnly || cookie.Path != folder || len(folder) < 20 {
		t.Fatalf("the link led to %q with cookie %v", folder, cookie)
	}

	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	for name, test := range map[string]struct {
		change func(*http.Request)
		want   int
	}{
		"the console's page":       {header("Sec-Fetch-Site", "same-origin"), http.StatusOK},
		"localhost":                {host("localhost:7700"), http.StatusOK},
		"IPv6":                     {host("[::1]:7700"), http.StatusOK},
		"a planted cookie first":   {header("Cookie", cookieName+"=x; "+cookieName+"="+cookie.Value), http.StatusOK},
		"no cookie":                {header("Cookie", ""), http.StatusUnauthorized},
		"another start's cookie":   {header("Cookie", cookieName+"="+newGuard(nil).token), http.StatusUnauthorized},
		"outside the folder":       {func(r *http.Request) { r.URL.Path = "/api/panels" }, http.StatusUnauthorized},
		"a wrong token":            {func(r *http.Request) { r.URL.Path, r.URL.RawQuery = "/", "token=x" }, http.StatusUnauthorized},
		"no token":                 {func(r *http.Request) { r.URL.Path = "/" }, http.StatusUnauthorized},
		"a name that points here":  {host("shop.example.test:7700"), http.StatusForbidden},
		"a name like localhost":    {host("localhost.example.test"), http.StatusForbidden},
		"another machine":          {func(r *http.Request) { r.RemoteAddr = "192.0.2.1:50000" }, http.StatusForbidden},
		"another site":             {header("Sec-Fetch-Site", "cross-site"), http.StatusForbidden},
		"another port":             {header("Sec-Fetch-Site", "same-site"), http.StatusForbidden},
		"another port, old client": {header("Origin", "http://127.0.0.1:3000"), http.StatusForbidden},
	} {
		got := serve(http.MethodPost, folder+"api/panels", func(r *http.Request) {
			r.AddCookie(cookie)
			test.change(r)
		})
		admitted := got.Body.String() == "inside /api/panels"
		if got.Code != test.want || admitted != (test.want == http.StatusOK) {
			t.Errorf("%s: got %d %q, want %d", name, got.Code, got.Body, test.want)
		}
		if !admitted && (strings.Contains(got.Body.String(), folder) || got.Header().Get("Set-Cookie") != "") {
			t.Errorf("%s: the refusal gives a secret away", name)
		}
		if !strings.HasPrefix(got.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: no content security policy", name)
		}
	}
}
