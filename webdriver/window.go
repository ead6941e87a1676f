package webdriver

import (
	"context"
	"encoding/json"
	"net/http"
)

// Rect is a rectangle in CSS pixels.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Window returns the handle of the current window or tab.
func (s *Session) Window(ctx context.Context) (string, error) { return get[string](ctx, s, "/window") }

// Windows returns the handles of all windows and tabs, in no order.
func (s *Session) Windows(ctx context.Context) ([]string, error) {
	return get[[]string](ctx, s, "/window/handles")
}

// NewTab opens a blank tab and returns its handle. It does not switch to it.
func (s *Session) NewTab(ctx context.Context) (string, error) { return s.newWindow(ctx, "tab") }

// NewWindow opens a blank window and returns its handle. It does not switch to it.
func (s *Session) NewWindow(ctx context.Context) (string, error) { return s.newWindow(ctx, "window") }

func (s *Session) newWindow(ctx context.Context, kind string) (string, error) {
	var opened struct {
		Handle string `json:"handle"`
	}
	err := s.Do(ctx, http.MethodPost, "/window/new", map[string]string{"type": kind}, &opened)
	return opened.Handle, err
}

// SwitchToWindow makes the window of that handle the current one.
func (s *Session) SwitchToWindow(ctx context.Context, handle string) error {
	return s.post(ctx, "/window", map[string]string{"handle": handle})
}

// CloseWindow closes the current window and returns the handles that remain.
// Closing the last one ends the session. Appium's iOS driver names no handles.
func (s *Session) CloseWindow(ctx context.Context) (remaining []string, err error) {
	var value json.RawMessage
	err = s.Do(ctx, http.MethodDelete, "/window", nil, &value)
	_ = json.Unmarshal(value, &remaining) // some versions of that driver answer true
	return remaining, err
}

// WindowRect returns the outer position and size of the current window.
func (s *Session) WindowRect(ctx context.Context) (Rect, error) {
	return get[Rect](ctx, s, "/window/rect")
}

// ResizeWindow sets the window's outer size and returns what the system granted.
func (s *Session) ResizeWindow(ctx context.Context, width, height int) (Rect, error) {
	return s.changeWindow(ctx, "/window/rect", map[string]int{"width": width, "height": height})
}

// MoveWindow sets the window's position and returns what the system granted.
func (s *Session) MoveWindow(ctx context.Context, x, y int) (Rect, error) {
	return s.changeWindow(ctx, "/window/rect", map[string]int{"x": x, "y": y})
}

// MaximizeWindow gives the window the largest size short of full screen.
func (s *Session) MaximizeWindow(ctx context.Context) (Rect, error) {
	return s.changeWindow(ctx, "/window/maximize", map[string]int{})
}

// MinimizeWindow hides the window.
func (s *Session) MinimizeWindow(ctx context.Context) (Rect, error) {
	return s.changeWindow(ctx, "/window/minimize", map[string]int{})
}

// FullscreenWindow gives the window the whole screen.
func (s *Session) FullscreenWindow(ctx context.Context) (Rect, error) {
	return s.changeWindow(ctx, "/window/fullscreen", map[string]int{})
}

func (s *Session) changeWindow(ctx context.Context, path string, body map[string]int) (granted Rect, err error) {
	err = s.Do(ctx, http.MethodPost, path, body, &granted)
	return granted, err
}

// SwitchToFrame makes the document of an iframe element the current one.
func (s *Session) SwitchToFrame(ctx context.Context, frame *Element) error {
	return s.post(ctx, "/frame", map[string]*Element{"id": frame})
}

// SwitchToFrameIndex makes the current document's nth frame the current one, counting from 0.
func (s *Session) SwitchToFrameIndex(ctx context.Context, n int) error {
	return s.post(ctx, "/frame", map[string]int{"id": n})
}

// SwitchToParentFrame leaves the current frame. Safari on iOS needs [Session.SwitchToTop].
func (s *Session) SwitchToParentFrame(ctx context.Context) error {
	return s.post(ctx, "/frame/parent", nil)
}

// SwitchToTop leaves all frames.
func (s *Session) SwitchToTop(ctx context.Context) error { return s.SwitchToFrame(ctx, nil) }
