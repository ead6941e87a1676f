package webdriver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/horizon-browser/sdk/internal/redact"
)

// A request is one command.
type request struct {
	method, path string
	sessionID    string // "" for a command outside any session
	body         any
	allocates    bool // New Session
	reads        bool // a POST that changes nothing
	// returnsNothing means that the value is no script's result, so one in the
	// form of an error is an error even under HTTP 200.
	returnsNothing bool
}

func (r request) failure(delivery Delivery, status int, message string) *Error {
	return &Error{
		Command: strings.TrimSpace(r.method + " " + r.path), Delivery: delivery, Status: status, Message: message,
		mutates: r.method != http.MethodGet && !r.reads,
	}
}

// unreadable is the failure of a command that the server claims to have run.
func (r request) unreadable(status int, why string) *Error { return r.failure(MayHaveRun, status, why) }

// call sends req and decodes the reply's value into result.
func (c *Client) call(ctx context.Context, req request, result any) error {
	req.returnsNothing = result == nil && !strings.HasPrefix(req.path, "/execute")
	reply, err := c.send(ctx, req)
	if err != nil || result == nil {
		return err
	}
	if reply.Value == nil {
		reply.Value = json.RawMessage("null")
	}
	if err := json.Unmarshal(reply.Value, result); err != nil {
		return req.unreadable(reply.httpStatus, "the reply has an unexpected value: "+c.scrub(req, err.Error()))
	}
	return nil
}

// send makes exactly one HTTP request. net/http resends only a GET, or a
// request of which it wrote no byte.
func (c *Client) send(ctx context.Context, req request) (*reply, error) {
	timeout := c.commandTimeout
	if req.allocates {
		timeout = c.allocationTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})

	httpReq, err := c.encode(ctx, req)
	if err != nil {
		failure := req.failure(NotSent, 0, c.scrub(req, err.Error()))
		failure.Reason = "invalid argument"
		return nil, failure
	}
	resp, err := c.http.Do(httpReq)
	if err != nil {
		return nil, c.lost(ctx, req, connected.Load(), err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, c.maxReplyBytes+1))
	if err != nil {
		return nil, c.lost(ctx, req, true, err)
	}
	if int64(len(body)) > c.maxReplyBytes {
		return nil, req.unreadable(resp.StatusCode, fmt.Sprintf("the reply is over the limit of %d bytes", c.maxReplyBytes))
	}
	return c.decode(req, resp.StatusCode, body)
}

func (c *Client) encode(ctx context.Context, req request) (*http.Request, error) {
	if req.path != "" && !strings.HasPrefix(req.path, "/") {
		return nil, errors.New("the path must begin with a slash")
	}
	var body bytes.Buffer
	if req.body != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // scripts are full of <, > and &
		if err := encoder.Encode(req.body); err != nil {
			return nil, err
		}
	} else if req.method == http.MethodPost {
		body.WriteString("{}") // drivers refuse a POST without an object
	}
	address := c.Endpoint()
	if req.sessionID != "" {
		address += "/session/" + url.PathEscape(req.sessionID)
	}
	httpReq, err := http.NewRequestWithContext(ctx, req.method, address+req.path, &body)
	if err != nil {
		return nil, err
	}
	httpReq.Header.Set("Accept", "application/json")
	if body.Len() > 0 {
		httpReq.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	return httpReq, nil
}

// lost describes a request that got no whole reply.
func (c *Client) lost(ctx context.Context, req request, connected bool, err error) *Error {
	// The outer errors repeat the URL, and with it the session id.
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	cause := err
	if ctx.Err() != nil {
		cause = errors.Join(ctx.Err(), err)
	}
	if outer, ok := errors.AsType[*net.OpError](err); ok {
		err = outer.Err
	}
	text := redact.Whole(c.endpoint.Hostname()).String(c.scrub(req, err.Error()))
	failure := req.failure(NotSent, 0, "cannot reach the endpoint: "+text)
	if connected {
		failure = req.failure(MayHaveRun, 0, "no reply: "+text)
	}
	failure.cause = cause
	return failure
}

// linkQuery finds the query of a link, which may be its signature.
var linkQuery = regexp.MustCompile(`(://[^\s?"']*\?)[^\s"']+`)

// scrub makes a server's words fit to show: no secrets, one line, bounded.
func (c *Client) scrub(req request, text string) string {
	const maxRunes = 600
	text = redact.Whole(req.sessionID).String(c.secrets.String(text))
	text = linkQuery.ReplaceAllString(text, "$1"+redact.Mask)
	// Cut only now, so that no half of a secret is left behind.
	if short := fmt.Sprintf("%.*s", maxRunes, text); len(short) < len(text) {
		text = short + "…"
	}
	return strings.ToValidUTF8(strings.Join(strings.Fields(text), " "), "\uFFFD")
}
