package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func routeTools() []tool {
	return []tool{
		define("route", sets, "Mock, delay or abort requests to origins given to --expose. Abort * to go offline.", route),
		define("http_auth", sets, "Set or clear a basic authentication login; give password or secret.", httpAuth),
	}
}

type routeArguments struct {
	timed
	Operation   string   `json:"operation" required:"" enum:"add clear"`
	URLPattern  string   `json:"url_pattern" bytes:"8192" help:"Substring; * is any text"`
	Status      int      `json:"status"`
	Body        *string  `json:"body" bytes:"1048576"`
	Headers     []string `json:"headers" range:"0 64" bytes:"8192" help:"Name: value"`
	DelayMillis int      `json:"delay_millis"`
	Abort       bool     `json:"abort"`
}

const maxRouteDelay = 10 * time.Minute

func (in *routeArguments) mocks() bool {
	return in.Status != 0 || in.Body != nil || len(in.Headers) > 0
}

func (in *routeArguments) check() error {
	acts := in.mocks() || in.Abort || in.DelayMillis > 0
	switch {
	case in.Operation == "clear" && acts:
		return invalid("clear takes only url_pattern; without it, it clears every route")
	case in.Operation == "add" && (in.URLPattern == "" || !acts):
		return invalid("add needs url_pattern, and one of status, body, headers, delay_millis and abort")
	case in.Abort && in.mocks():
		return invalid("abort goes with no status, body or headers")
	case in.Status != 0 && (in.Status < 200 || in.Status > 599):
		return invalid("status must be from 200 to 599")
	case in.DelayMillis > int(maxRouteDelay.Milliseconds()):
		return invalid("delay_millis must be at most %d", maxRouteDelay.Milliseconds())
	}
	for i, line := range in.Headers {
		if name, value, ok := strings.Cut(line, ":"); !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return invalid(`headers[%d] must be one line such as "Content-Type: application/json"`, i)
		}
	}
	return nil
}

func (in *routeArguments) handler() http.Handler {
	then := http.Handler(http.HandlerFunc(in.mock))
	if in.Abort {
		then = page.Abort()
	} else if !in.mocks() {
		return page.Delay(millis(in.DelayMillis))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(millis(in.DelayMillis)):
			then.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func (in *routeArguments) mock(w http.ResponseWriter, _ *http.Request) {
	for _, line := range in.Headers {
		name, value, _ := strings.Cut(line, ":")
		w.Header().Add(name, strings.TrimSpace(value))
	}
	body := *cmp.Or(in.Body, new(string))
	if start := strings.TrimSpace(body); w.Header().Get("Content-Type") == "" && (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(cmp.Or(in.Status, http.StatusOK))
	_, _ = io.WriteString(w, body) // The browser may have gone.
}

// words leaves out the pattern's query, as a trace does that of any address.
func (in *routeArguments) words() string {
	pattern, _, hasQuery := strings.Cut(cmp.Or(in.URLPattern, "*"), "?")
	if hasQuery {
		pattern += "?" + redact.Mask
	}
	var after string
	if in.DelayMillis > 0 {
		after = fmt.Sprint(" after ", millis(in.DelayMillis))
	}
	switch {
	case in.Operation == "clear":
		return fmt.Sprintf("clear the routes of %q", pattern)
	case in.Abort:
		return fmt.Sprintf("abort requests to %q%s", pattern, after)
	case in.mocks():
		return fmt.Sprintf("answer requests to %q with %d%s", pattern, cmp.Or(in.Status, http.StatusOK), after)
	}
	return fmt.Sprintf("delay requests to %q by %v", pattern, millis(in.DelayMillis))
}

type routed struct {
	*receipt
	Operation string `json:"operation"`
}

func route(c *call, in routeArguments) (routed, error) {
	c.words = in.words()
	action := panel.Action{Type: "route", Operation: in.Operation}
	return routed{&c.receipt, in.Operation}, c.act(in.timed, action, func(ctx context.Context, b *browser.Browser) error {
		switch {
		case in.Operation == "add":
			return b.Route(ctx, in.URLPattern, in.handler())
		case in.URLPattern != "":
			return b.ClearRoutes(ctx, in.URLPattern)
		}
		return b.ClearRoutes(ctx)
	})
}

type authArguments struct {
	timed
	Operation string  `json:"operation" required:"" enum:"set clear"`
	Username  string  `json:"username" bytes:"1024"`
	Password  *string `json:"password" bytes:"4096"`
	Secret    string  `json:"secret" bytes:"128"`
	Origin    string  `json:"origin" bytes:"2048" help:"Default: the page's"`
}

func (in *authArguments) check() error {
	switch {
	case in.Operation == "clear" && (in.Username != "" || in.Password != nil || in.Secret != "" || in.Origin != ""):
		return invalid("clear takes no login and no origin; it clears every one")
	case in.Operation == "set" && (in.Username == "" || (in.Password == nil) == (in.Secret == "")):
		return invalid("set needs username, and either password or secret")
	case in.Origin != "" && originOf(in.Origin) == "":
		return invalid("origin must be such as https://staging.example.net")
	}
	return nil
}

// originOf returns "" for an address without one.
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return ""
	}
	return originhttp.Origin(u)
}

// login has no origin if that is to be the page's.
func (in *authArguments) login(host *panel.Host) (page.BasicAuth, error) {
	login := page.BasicAuth{Origin: originOf(in.Origin), Username: in.Username, Password: credentials.NewSecret(*cmp.Or(in.Password, new(string)))}
	if in.Secret == "" {
		return login, nil
	}
	secret, err := host.Secret(in.Secret)
	if login.Origin, login.Password = cmp.Or(login.Origin, secret.Origin), secret.Value; err == nil && login.Origin != secret.Origin {
		err = fault.Errorf(page.ErrSecretOrigin, "the secret is for %s, and not for %s; no login was set", secret.Origin, login.Origin)
	}
	return login, err
}

type authState struct {
	*receipt
	Operation string `json:"operation"`
	Origin    string `json:"origin,omitempty"`
	Active    bool   `json:"active"`
}

func httpAuth(c *call, in authArguments) (authState, error) {
	out := authState{receipt: &c.receipt, Operation: in.Operation, Active: in.Operation == "set"}
	login, err := in.login(c.host)
	if err != nil {
		return out, err
	}
	action := panel.Action{Type: "http_auth", Operation: in.Operation, Origin: login.Origin, UsernameCharacters: utf8.RuneCountInString(in.Username)}
	err = c.act(in.timed, action, func(ctx context.Context, b *browser.Browser) error {
		if !out.Active {
			return b.ClearBasicAuth(ctx)
		}
		if login.Origin = cmp.Or(login.Origin, originOf(b.State().URL)); login.Origin == "" {
			return invalid("the page is not on a site; give origin")
		}
		out.Origin = login.Origin
		return b.SetBasicAuth(ctx, login)
	})
	return out, err
}
