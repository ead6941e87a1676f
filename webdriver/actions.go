package webdriver

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

// Keys that have no character, for [Element.SendKeys], [KeyDown] and [KeyUp].
const (
	KeyBackspace  = "\uE003"
	KeyTab        = "\uE004"
	KeyEnter      = "\uE007"
	KeyShift      = "\uE008"
	KeyControl    = "\uE009"
	KeyAlt        = "\uE00A"
	KeyEscape     = "\uE00C"
	KeyPageUp     = "\uE00E"
	KeyPageDown   = "\uE00F"
	KeyEnd        = "\uE010"
	KeyHome       = "\uE011"
	KeyArrowLeft  = "\uE012"
	KeyArrowUp    = "\uE013"
	KeyArrowRight = "\uE014"
	KeyArrowDown  = "\uE015"
	KeyInsert     = "\uE016"
	KeyDelete     = "\uE017"
	KeyMeta       = "\uE03D"
)

// A Button is one of a pointer's. A finger has only [LeftButton].
type Button int

// The buttons of a mouse.
const (
	LeftButton Button = iota
	MiddleButton
	RightButton
)

// An Action is one step of a [Source].
type Action struct{ wire wireAction }

type wireAction struct {
	Type     string   `json:"type"`
	Duration *int64   `json:"duration,omitempty"`
	Value    string   `json:"value,omitempty"`
	Button   *Button  `json:"button,omitempty"`
	Origin   *Element `json:"origin,omitempty"`
	X        *int     `json:"x,omitempty"`
	Y        *int     `json:"y,omitempty"`
	DeltaX   *int     `json:"deltaX,omitempty"`
	DeltaY   *int     `json:"deltaY,omitempty"`
}

// MarshalJSON writes the action as the specification has it.
func (a Action) MarshalJSON() ([]byte, error) { return json.Marshal(a.wire) }

// Pause waits. It also keeps a source in step with the others.
func Pause(d time.Duration) Action {
	return Action{wireAction{Type: "pause", Duration: new(d.Milliseconds())}}
}

// KeyDown presses a character, or a key such as [KeyShift].
func KeyDown(key string) Action { return Action{wireAction{Type: "keyDown", Value: key}} }

// KeyUp releases a key.
func KeyUp(key string) Action { return Action{wireAction{Type: "keyUp", Value: key}} }

// PointerDown presses a button, or puts a finger down.
func PointerDown(b Button) Action { return Action{wireAction{Type: "pointerDown", Button: &b}} }

// PointerUp releases a button, or lifts a finger.
func PointerUp(b Button) Action { return Action{wireAction{Type: "pointerUp", Button: &b}} }

// PointerMove moves, over d, to x and y from the centre of origin, or from the
// viewport's corner if origin is nil.
func PointerMove(origin *Element, x, y int, d time.Duration) Action {
	return Action{wireAction{Type: "pointerMove", Origin: origin, X: &x, Y: &y, Duration: new(d.Milliseconds())}}
}

// Scroll turns the wheel at a point that is given as for [PointerMove].
func Scroll(origin *Element, x, y, deltaX, deltaY int) Action {
	return Action{wireAction{Type: "scroll", Origin: origin, X: &x, Y: &y, DeltaX: &deltaX, DeltaY: &deltaY}}
}

// A Source is an input device and what it does.
type Source struct {
	// Type is "key", "pointer" or "wheel".
	Type string `json:"type"`
	// ID tells sources apart. Give a second finger another.
	ID         string            `json:"id"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Actions    []Action          `json:"actions"`
}

// Keyboard returns a source of key actions.
func Keyboard(actions ...Action) Source { return Source{"key", "keyboard", nil, actions} }

// Mouse returns a source of pointer actions.
func Mouse(actions ...Action) Source {
	return Source{"pointer", "mouse", map[string]string{"pointerType": "mouse"}, actions}
}

// Touch returns a source of pointer actions by a finger.
func Touch(actions ...Action) Source {
	return Source{"pointer", "finger", map[string]string{"pointerType": "touch"}, actions}
}

// Wheel returns a source of scroll actions.
func Wheel(actions ...Action) Source { return Source{"wheel", "wheel", nil, actions} }

// Perform runs the sources in step: the first action of each, then the second.
func (s *Session) Perform(ctx context.Context, sources ...Source) error {
	return s.post(ctx, "/actions", map[string][]Source{"actions": append([]Source{}, sources...)})
}

// ReleaseActions lets go of every key and button that is still down.
func (s *Session) ReleaseActions(ctx context.Context) error {
	return s.Do(ctx, http.MethodDelete, "/actions", nil, nil)
}
