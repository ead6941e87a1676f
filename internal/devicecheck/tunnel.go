package devicecheck

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/coder/websocket"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
)

// A site is a server on loopback, for the device to reach through its tunnel.
type site struct {
	url    string
	title  string // which no other server would give
	server *http.Server
	// untried is why the device has no way here, or nil.
	untried error
}

func startSite() (*site, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &site{url: "http://" + listener.Addr().String(), title: rand.Text()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>%s</title>", s.title)
	})
	mux.HandleFunc("POST /echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 64)) // The check notices what is missing.
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintf(w, "%s, as its own: %t", body, "http://"+r.Host == s.url && r.Header.Get("Origin") == s.url)
	})
	mux.HandleFunc("GET /socket", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			defer conn.Close(websocket.StatusNormalClosure, "")
			if kind, message, err := conn.Read(r.Context()); err == nil {
				_ = conn.Write(r.Context(), kind, message)
			}
		}
	})
	s.server = &http.Server{Handler: mux}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// open opens target with the site exposed, if its provider has a tunnel that can be started.
func (s *site) open(ctx context.Context, target string, opts browser.Options) (*browser.Browser, error) {
	resolved, err := opts.Manager.Target(ctx, target)
	if err != nil {
		return nil, err
	}
	if opts.Manager.Config().Providers[resolved.Provider].Tunnel == (remote.Tunnel{}) {
		s.untried = remark{Skipped, "the provider has no tunnel"}
		return browser.Open(ctx, target, opts)
	}
	exposing := opts
	exposing.Expose = append(slices.Clip(opts.Expose), s.url)
	b, err := browser.Open(ctx, target, exposing)
	if errors.Is(err, session.ErrTunnelUnavailable) { // No device was rented yet.
		s.untried = remark{Limited, err.Error()}
		return browser.Open(ctx, target, opts)
	}
	return b, err
}

func (s *site) checks() []check {
	onSite := func(expression, want string) func(context.Context, device) error {
		return func(ctx context.Context, d device) error {
			if s.untried != nil {
				return s.untried
			}
			if _, err := d.Navigate(ctx, s.url); err != nil {
				return err
			}
			if d.State().Title != s.title {
				return errors.New("another page than this machine's arrived, so the tunnel does not hand the device's requests to the gateway")
			}
			var got string
			err := d.read(ctx, expression, &got)
			if err == nil && got != want {
				return fmt.Errorf("the page got %.200q, not %q", got, want)
			}
			return err
		}
	}
	return []check{
		{"tunnel", "a server on this machine's loopback gave a page, and got a request with its own Host and Origin",
			onSite(`fetch("/echo", {method: "POST", body: "sent"}).then(reply => reply.text())`, "sent, as its own: true")},
		{"tunnel websocket", "a WebSocket to that server carried a message both ways", onSite(`new Promise(done => {
			const socket = new WebSocket("ws://" + location.host + "/socket");
			socket.onopen = () => socket.send("sent");
			socket.onmessage = event => done(event.data);
			socket.onclose = event => done("closed with " + event.code);
		})`, "sent")},
	}
}
