package webdrivertest

import (
	"encoding/json"
	"errors"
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

func (d *device) performActions(req Request) Response {
	var body struct {
		Actions []inputSource `json:"actions"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return invalidArgument(err)
	}
	has := func(f func(inputSource) bool) bool { return slices.ContainsFunc(body.Actions, f) }
	switch {
	case d.kind == IOS && has(inputSource.isWheel):
		return Error(http.StatusInternalServerError, "unsupported operation", "wheel actions are not supported")
	case d.kind == IOS:
		body.Actions = slices.DeleteFunc(body.Actions, func(s inputSource) bool { return s.Type == "key" })
		// The device reads the page's coordinates as the screen's.
		shiftUp(body.Actions, d.layout().inset.Y)
	case has(inputSource.hasFractions):
		return invalidArgument(errors.New("'x' and 'y' must be integers"))
	default:
		body.Actions = slices.DeleteFunc(body.Actions, func(s inputSource) bool { return s.isWheel() || s.isSwipe() })
		if has(inputSource.isMousePress) && d.holds(`return window[Symbol.for("webdrivertest.closeKeyboard")]?.()`) {
			shiftUp(body.Actions, keyboardShift)
		}
	}
	if len(body.Actions) == 0 {
		return Value(nil)
	}
	req.Body = mustJSON(body)
	return d.driver(req)
}

// tap is `mobile: tap`, which takes a point of the screen.
func (d *device) tap(req Request) Response {
	var body struct{ Args [1]struct{ X, Y int } }
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return invalidArgument(err)
	}
	inset := d.layout().inset
	return d.send(http.MethodPost, "/actions", map[string][]inputSource{"actions": {{
		Type: "pointer", ID: "finger", Parameters: map[string]string{"pointerType": "touch"},
		Actions: []map[string]any{
			{"type": "pointerMove", "x": body.Args[0].X - inset.X, "y": body.Args[0].Y - inset.Y, "duration": 0},
			{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0},
		},
	}}})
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

// shiftUp raises every absolute move.
func shiftUp(sources []inputSource, pixels int) {
	for _, source := range sources {
		for _, action := range source.Actions {
			if action["type"] != "pointerMove" || action["origin"] == "pointer" {
				continue
			}
			y, _ := action["y"].(float64)
			y -= float64(pixels)
			if _, fromElement := action["origin"].(map[string]any); !fromElement {
				y = max(y, 0)
			}
			action["y"] = y
		}
	}
}
