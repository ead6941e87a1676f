package remote_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

func serveAPI(t *testing.T, handler http.HandlerFunc) (*remote.API, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	login := remote.Credentials{Kind: remote.AuthBearer, Token: credentials.NewSecret("t0ken")}
	api, err := remote.NewAPI(remote.Generic(), remote.Provider{APIEndpoint: server.URL + "/v1/"}, login, nil)
	if err != nil {
		t.Fatal(err)
	}
	return api, server
}

func TestAPIAuthenticatesAndCannotBePrinted(t *testing.T) {
	api, _ := serveAPI(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.Header.Get("Authorization")+" "+r.URL.Path)
	})
	var got string
	if err := api.Do(t.Context(), remote.APIRequest{Path: "/plan"}, &got); got != "Bearer t0ken /v1/plan" || err != nil {
		t.Errorf("got %q, error %v", got, err)
	}
	if printed := fmt.Sprintf("%v %+v %#v", api, api, api); strings.Contains(printed, "t0ken") {
		t.Errorf("printed as %s", printed)
	}
}

func TestAPIKeepsTheCredentialAtItsOrigin(t *testing.T) {
	_, other := serveAPI(t, func(http.ResponseWriter, *http.Request) { t.Error("the other origin got a request") })
	api, _ := serveAPI(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	for _, path := range []string{"/plan", other.URL, "@" + other.Listener.Addr().String()} {
		if api.Do(t.Context(), remote.APIRequest{Path: path}, nil) == nil {
			t.Errorf("%s: no error", path)
		}
	}
}

func TestAPIReplyLimit(t *testing.T) {
	for size, fits := range map[int]bool{64 << 10: true, 64<<10 + 1: false} {
		api, _ := serveAPI(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%*d", size, 1) })
		if err := api.Do(t.Context(), remote.APIRequest{Path: "/"}, new(int)); (err == nil) != fits {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestNullIsNotAnEmptyList(t *testing.T) {
	api, _ := serveAPI(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "null") })
	if err := api.Do(t.Context(), remote.APIRequest{Path: "/"}, new([]remote.Offer)); !errors.Is(err, remote.ErrMalformedReply) {
		t.Errorf("error %v", err)
	}
}

func TestAPIErrorsHaveCodes(t *testing.T) {
	for status, want := range map[int]error{401: webdriver.ErrAuthentication, 429: webdriver.ErrRateLimited, 503: webdriver.ErrTransport} {
		api, _ := serveAPI(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		if err := api.Do(t.Context(), remote.APIRequest{Path: "/"}, nil); !errors.Is(err, want) || fault.CodeOf(err) != fault.CodeOf(want) {
			t.Errorf("HTTP %d: %v", status, err)
		}
	}
}

func TestUnreachableAPIIsNotNamed(t *testing.T) {
	api, server := serveAPI(t, nil)
	server.Close()
	err := api.Do(t.Context(), remote.APIRequest{Path: "/sessions/s3cret"}, nil)
	if !errors.Is(err, webdriver.ErrTransport) || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("error %v", err)
	}
}

func TestArtifactsPrintWithoutTheirLinks(t *testing.T) {
	artifacts := []remote.Artifact{{Kind: "video", URL: "https://cloud.invalid/v?token=signed"}}
	if printed := fmt.Sprintf("%v %+v %s", artifacts, artifacts, artifacts); strings.Contains(printed, "signed") {
		t.Errorf("printed as %s", printed)
	}
}
