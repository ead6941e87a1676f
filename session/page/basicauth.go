package page

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// BasicAuth is the login of a site that asks for HTTP basic authentication.
type BasicAuth struct {
	// Origin is such as "https://staging.example.net".
	Origin   string
	Username string
	Password credentials.Secret
}

// SetBasicAuth signs the requests to one origin from now on, and masks the
// password in whatever the Page returns. For an exposed origin the gateway adds
// the login, so neither the device nor its provider sees it. Any other origin
// needs a local Chromium or Firefox, and is else [ErrNotExposed].
func (p *Page) SetBasicAuth(ctx context.Context, login BasicAuth) (err error) {
	password := login.Password.Reveal()
	if login.Origin, err = originOf(login.Origin); err != nil {
		return fault.Errorf(ErrInvalidInput, "a login needs an origin such as https://staging.example.net")
	}
	if login.Username == "" || strings.Contains(login.Username, ":") || len(login.Username)+len(password) > maxURL {
		return fault.Errorf(ErrInvalidInput, "a login needs a user name without a colon, and has at most %d bytes", maxURL)
	}
	if password != "" {
		p.secrets.add(password)
		p.secrets.add(base64.StdEncoding.EncodeToString([]byte(login.Username + ":" + password)))
	}
	if err := p.gateway().Opens(login.Origin); err != nil {
		return err
	}
	if session := p.gateway(); session.Exposes(login.Origin) {
		return p.whileOpen(ctx, func() { session.SetLogin(login.Origin, login.Username, password) })
	}
	if p.opts.Remote {
		return notExposed("a login would pass through the device's provider")
	}
	link, err := p.listen(ctx)
	if isAny(err, ErrUnsupported) {
		return notExposed("this browser cannot be given a login")
	} else if err != nil {
		return err
	}
	return p.monitor.logins.set(ctx, link, login)
}

// ClearBasicAuth forgets every login. A browser that was given one itself, for
// an origin that is not exposed, remembers it until it is closed.
func (p *Page) ClearBasicAuth(ctx context.Context) error {
	return p.whileOpen(ctx, func() {
		p.gateway().ClearLogins()
		p.monitor.logins.byOrigin.Clear()
	})
}

const loginWanted = "network.authRequired"

// logins are those with which we answer a local browser's challenges.
type logins struct {
	byOrigin sync.Map
	tried    sync.Map // the ids of requests, as a wrong password is asked for again without end

	mu           sync.Mutex
	intercepting *eventLink
}

func (l *logins) set(ctx context.Context, link *eventLink, login BasicAuth) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.intercepting != link {
		_, err := link.Subscribe(ctx, loginWanted)
		if err == nil {
			err = link.Do(ctx, "network.addIntercept", map[string][]string{"phases": {"authRequired"}}, nil)
		}
		if err != nil {
			return err
		}
		l.intercepting = link
	}
	l.byOrigin.Store(login.Origin, login)
	return nil
}

func (p *Page) answerChallenge(event bidi.Event) {
	var challenge struct{ Request struct{ Request, URL string } }
	link, l := p.monitor.liveLink(), &p.monitor.logins
	if link == nil || json.Unmarshal(event.Params, &challenge) != nil {
		return
	}
	answer := map[string]any{"request": challenge.Request.Request, "action": "cancel"}
	origin, _ := originOf(challenge.Request.URL)
	found, _ := l.byOrigin.Load(origin)
	if _, again := l.tried.Swap(challenge.Request, true); found != nil && !again {
		login := found.(BasicAuth)
		answer["action"] = "provideCredentials"
		answer["credentials"] = map[string]string{"type": "password", "username": login.Username, "password": login.Password.Reveal()}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_ = link.Do(ctx, "network.continueWithAuth", answer, nil) // The request may be gone.
}
