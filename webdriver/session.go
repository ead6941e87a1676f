package webdriver

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"time"
)

// A Session is one browser. It is safe for concurrent use, but the current
// window and frame are shared, and most drivers run one command at a time.
type Session struct {
	client       *Client
	id           *string // a pointer, so that printing a Session does not show it
	webSocketURL *string // likewise
	capabilities Capabilities
}

// ID returns the session id. Whoever has it may control the browser.
func (s *Session) ID() string { return *s.id }

// String describes the session without its id or capabilities, which may repeat it.
func (s *Session) String() string { return "webdriver.Session" }

// Client returns the client that the session belongs to.
func (s *Session) Client() *Client { return s.client }

// Capabilities returns what the server replied to New Session, or nil after
// [Client.Attach]. Servers echo what they were asked, so this proves little.
// The client's credential is masked in them.
func (s *Session) Capabilities() Capabilities { return maps.Clone(s.capabilities) }

// WebSocketURL returns the "webSocketUrl" capability unmasked, or "". It may hold a credential.
func (s *Session) WebSocketURL() string { return *s.webSocketURL }

// Do sends any command of the session, such as a vendor's: the path is below
// /session/{id}, body is encoded as JSON, and the reply's value is decoded
// into result unless that is nil.
func (s *Session) Do(ctx context.Context, method, path string, body, result any) error {
	return s.call(ctx, request{method: method, path: path, body: body}, result)
}

func (s *Session) call(ctx context.Context, req request, result any) error {
	if req.sessionID = s.ID(); req.sessionID == "" {
		failure := req.failure(NotSent, 0, "the session id is empty")
		failure.Reason = "invalid argument"
		return failure
	}
	return s.client.call(ctx, req, result)
}

func get[T any](ctx context.Context, s *Session, path string) (value T, err error) {
	err = s.Do(ctx, http.MethodGet, path, nil, &value)
	return value, err
}

func (s *Session) post(ctx context.Context, path string, body any) error {
	return s.Do(ctx, http.MethodPost, path, body, nil)
}

// Delete ends the session. Drivers queue it behind a running command.
func (s *Session) Delete(ctx context.Context) error {
	return s.Do(ctx, http.MethodDelete, "", nil, nil)
}

// Timeouts are the limits that the server applies. A nil field is left as it
// is by [Session.SetTimeouts], and means no limit in [Session.Timeouts].
type Timeouts struct {
	Script, PageLoad, Implicit *time.Duration
}

func (t *Timeouts) fields() map[string]**time.Duration {
	return map[string]**time.Duration{"script": &t.Script, "pageLoad": &t.PageLoad, "implicit": &t.Implicit}
}

// MarshalJSON gives milliseconds, so that Timeouts also serve as the "timeouts" capability.
func (t Timeouts) MarshalJSON() ([]byte, error) {
	millis := map[string]int64{}
	for name, field := range t.fields() {
		if *field != nil {
			millis[name] = (*field).Milliseconds()
		}
	}
	return json.Marshal(millis)
}

// UnmarshalJSON reads milliseconds.
func (t *Timeouts) UnmarshalJSON(data []byte) error {
	var millis map[string]*float64
	if err := json.Unmarshal(data, &millis); err != nil {
		return err
	}
	for name, field := range t.fields() {
		if value := millis[name]; value != nil {
			*field = new(time.Duration(*value * float64(time.Millisecond)))
		}
	}
	return nil
}

// Timeouts returns the server's limits.
func (s *Session) Timeouts(ctx context.Context) (Timeouts, error) {
	return get[Timeouts](ctx, s, "/timeouts")
}

// SetTimeouts changes the server's limits.
func (s *Session) SetTimeouts(ctx context.Context, t Timeouts) error {
	return s.post(ctx, "/timeouts", t)
}

// Navigate loads url in the current window, and waits as the session's page load strategy says.
func (s *Session) Navigate(ctx context.Context, url string) error {
	return s.post(ctx, "/url", map[string]string{"url": url})
}

// URL returns the current window's address. After a failed navigation it is the requested one.
func (s *Session) URL(ctx context.Context) (string, error) { return get[string](ctx, s, "/url") }

// Title returns the top document's title.
func (s *Session) Title(ctx context.Context) (string, error) { return get[string](ctx, s, "/title") }

// Source returns the current document as HTML.
func (s *Session) Source(ctx context.Context) (string, error) { return get[string](ctx, s, "/source") }

// Back goes one step back in history.
func (s *Session) Back(ctx context.Context) error { return s.post(ctx, "/back", nil) }

// Forward goes one step forward in history.
func (s *Session) Forward(ctx context.Context) error { return s.post(ctx, "/forward", nil) }

// Refresh reloads the page.
func (s *Session) Refresh(ctx context.Context) error { return s.post(ctx, "/refresh", nil) }

// Execute runs script as a function body in the current frame, and returns its
// result, awaited if it is a promise. Arguments are JSON values, and may hold
// an [*Element] or an [ElementID].
//
// chromedriver runs a script again when the page navigates while its promise
// is pending. Use [Session.ExecuteAsync] for one that must run once.
func (s *Session) Execute(ctx context.Context, script string, args ...any) (json.RawMessage, error) {
	return s.execute(ctx, "/execute/sync", script, args)
}

// ExecuteAsync is like [Session.Execute], but the result is what the script
// passes to the callback that follows its arguments.
func (s *Session) ExecuteAsync(ctx context.Context, script string, args ...any) (json.RawMessage, error) {
	return s.execute(ctx, "/execute/async", script, args)
}

func (s *Session) execute(ctx context.Context, path, script string, args []any) (result json.RawMessage, err error) {
	body := struct {
		Script string `json:"script"`
		Args   []any  `json:"args"`
	}{script, append([]any{}, args...)}
	err = s.Do(ctx, http.MethodPost, path, body, &result)
	return result, err
}

// Screenshot returns a PNG of the viewport; on iOS, of the whole screen.
func (s *Session) Screenshot(ctx context.Context) ([]byte, error) {
	return get[[]byte](ctx, s, "/screenshot")
}

// PrintOptions lay out a PDF. The zero value is the driver's default.
type PrintOptions struct {
	// Orientation is "portrait" or "landscape".
	Orientation string  `json:"orientation,omitempty"`
	Scale       float64 `json:"scale,omitempty"`
	Background  bool    `json:"background,omitempty"`
	// PageRanges are such as "1" or "3-5".
	PageRanges []string `json:"pageRanges,omitempty"`
}

// Print returns the page as a PDF.
func (s *Session) Print(ctx context.Context, opts PrintOptions) (pdf []byte, err error) {
	err = s.call(ctx, request{method: http.MethodPost, path: "/print", body: opts, reads: true}, &pdf)
	return pdf, err
}

// AlertText returns the message of the open dialog.
func (s *Session) AlertText(ctx context.Context) (string, error) {
	return get[string](ctx, s, "/alert/text")
}

// SendAlertText types into the open prompt.
func (s *Session) SendAlertText(ctx context.Context, text string) error {
	return s.post(ctx, "/alert/text", map[string]string{"text": text})
}

// AcceptAlert answers the open dialog with OK.
func (s *Session) AcceptAlert(ctx context.Context) error { return s.post(ctx, "/alert/accept", nil) }

// DismissAlert answers the open dialog with Cancel.
func (s *Session) DismissAlert(ctx context.Context) error { return s.post(ctx, "/alert/dismiss", nil) }
