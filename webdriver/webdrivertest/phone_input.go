package webdrivertest

import (
	"encoding/json"
	"errors"
	"image"
	"math"
	"net/http"
	"slices"
)

// keyboardShift is how far, in CSS pixels, a closing keyboard moves the page under a press.
const keyboardShift = 60

// An inputSource is one device's part of Perform Actions.
type inputSource struct {
	Type       string            `json:"type"`
	ID         string            `json:"id"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Actions    []map[string]any  `json:"actions"`
}

// actions is the body of Perform Actions.
type actions struct {
	Sources []inputSource `json:"actions"`
}

func (a actions) has(f func(inputSource) bool) bool { return slices.ContainsFunc(a.Sources, f) }

func (s *safari) performActions(a actions) Response {
	if a.has(inputSource.isWheel) {
		return unknownError("Only actions of '(pointer, key)' types are supported")
	}
	sources := slices.DeleteFunc(a.Sources, func(s inputSource) bool { return s.Type != "pointer" })
	for i := range sources {
		sources[i].ID, sources[i].Parameters = "finger "+sources[i].ID, map[string]string{"pointerType": "touch"}
	}
	// The device reads coordinates as the screen's.
	shift(sources, s.layout().inset)
	return s.perform(sources)
}

// tap touches a point, which is relative to the element if there is one, and else to the screen.
func (s *safari) tap(element json.RawMessage, x, y float64, times int) Response {
	move := map[string]any{"type": "pointerMove", "x": x, "y": y}
	if element != nil {
		move["origin"] = element
	}
	finger := inputSource{Type: "pointer", Actions: []map[string]any{move}}
	for range times {
		finger.Actions = append(finger.Actions, map[string]any{"type": "pointerDown", "button": 0}, map[string]any{"type": "pointerUp", "button": 0})
	}
	return s.performActions(actions{[]inputSource{finger}})
}

func (c *chrome) performActions(a actions) Response {
	if a.has(inputSource.hasFractions) {
		return invalidArgument(errors.New("'x' and 'y' must be integers"))
	}
	a.Sources = slices.DeleteFunc(a.Sources, func(s inputSource) bool { return s.isWheel() || s.isSwipe() })
	if a.has(inputSource.isMousePress) && c.holds(`return window[Symbol.for("webdrivertest.closeKeyboard")]?.()`) {
		shift(a.Sources, image.Pt(0, keyboardShift))
	}
	return c.perform(a.Sources)
}

func (d *device) perform(sources []inputSource) Response {
	if len(sources) == 0 {
		return Value(nil)
	}
	return d.send(http.MethodPost, "/actions", actions{sources})
}

func (s inputSource) isWheel() bool { return s.Type == "wheel" }

func (s inputSource) isMousePress() bool {
	return s.Parameters["pointerType"] != "touch" && slices.ContainsFunc(s.Actions, func(a map[string]any) bool { return a["type"] == "pointerDown" })
}

// isSwipe reports whether a finger moves while it is down.
func (s inputSource) isSwipe() bool {
	down := false
	for _, action := range s.Actions {
		switch action["type"] {
		case "pointerDown", "pointerUp":
			down = action["type"] == "pointerDown"
		case "pointerMove":
			if down && s.Parameters["pointerType"] == "touch" {
				return true
			}
		}
	}
	return false
}

func (s inputSource) hasFractions() bool {
	return slices.ContainsFunc(s.Actions, func(a map[string]any) bool {
		x, _ := a["x"].(float64)
		y, _ := a["y"].(float64)
		return x != math.Trunc(x) || y != math.Trunc(y)
	})
}

// shift takes by from every move that is relative to the viewport.
func shift(sources []inputSource, by image.Point) {
	for _, source := range sources {
		for _, action := range source.Actions {
			if origin, _ := action["origin"].(string); action["type"] == "pointerMove" && (origin == "viewport" || action["origin"] == nil) {
				x, _ := action["x"].(float64)
				y, _ := action["y"].(float64)
				action["x"], action["y"] = max(x-float64(by.X), 0), max(y-float64(by.Y), 0)
			}
		}
	}
}
