package webdrivertest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

//go:embed phone_safari_input.js
var iosInputScript string

// These wrap a client's script. Its result comes in a list, because
// chromedriver's own answer to one that opens a dialog is null.
const (
	syncWrapper = `const result = (function () {%s
		}).apply(window, arguments);
		return [result instanceof Promise ? {} : result];`
	asyncWrapper = `const args = [...arguments], done = args.pop();
		setTimeout(done, %f, []);
		(function () {%s
		}).call(window, ...args, result => done([result]));`
)

// droppedKeys are those that Appium's remote debugger takes out of a result.
var droppedKeys = []string{"ceil", "clone", "floor", "round", "scale", "toString"}

func (s *safari) executeSync(body script) Response {
	var at struct{ X, Y float64 }
	switch name, ok := body.mobileCommand(&at); {
	case !ok:
		return s.unwrap(s.orQueue(func() Response { return s.execute(fmt.Sprintf(syncWrapper, body.Text), body.Args...) }))
	case name == "tap":
		return s.tap(nil, at.X, at.Y, 1)
	case name == "doubleTap":
		return s.tap(nil, at.X, at.Y, 2)
	}
	return notImplemented()
}

func (s *safari) executeAsync(body script) Response {
	body.Text = fmt.Sprintf(asyncWrapper, s.scriptLimit, body.Text)
	return s.unwrap(s.send(http.MethodPost, "/execute/async", body))
}

// unwrap turns the reply to a wrapped script into Appium's.
func (s *safari) unwrap(resp Response) Response {
	var results []json.RawMessage
	switch code, message := resp.failure(); {
	case strings.Contains(message, "document unloaded"), strings.Contains(message, "aborted by navigation"):
		return unknownError("TypeError: undefined is not an object (evaluating 'window.appiumAsyncExecutePromise.resolve')")
	case code == "script timeout":
		return Error(http.StatusRequestTimeout, "timeout", "Did not get any response for atom execution")
	case !resp.decode(&results):
		return resp
	case results == nil && s.hasDialog():
		return dialogInTheWay()
	case results == nil:
		return resp
	case len(results) == 0:
		return Error(http.StatusRequestTimeout, "script timeout", "Timed out waiting for asynchronous script result")
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(results[0], &object) != nil || object == nil {
		return Value(results[0])
	}
	for _, key := range droppedKeys {
		delete(object, key)
	}
	return Value(object)
}

// reference returns the element that req addresses, as a script's argument.
func reference(req Request) json.RawMessage {
	return fmt.Appendf(nil, "{%s%s}", elementKey, mustJSON(elementID(req)))
}

func (s *safari) click(element json.RawMessage) Response {
	if !s.nativeTaps {
		return s.input("click", element)
	}
	if resp := s.input("reveal", element); !resp.ok() {
		return resp
	}
	return s.tap(element, 0, 0, 1)
}

func (s *safari) sendKeys(element json.RawMessage, text string) Response {
	resp := s.click(element)
	if resp.ok() {
		resp = s.input("type", element, mustJSON(text))
	}
	if resp.ok() && !s.skipInputEvent {
		resp = s.input("announce", element)
	}
	return resp
}

// input calls a function of iosInputScript, which returns the W3C code of its failure, if any.
func (s *safari) input(function string, args ...json.RawMessage) Response {
	resp := s.execute(iosInputScript+"\nreturn "+function+"(...arguments)", args...)
	if code := ""; resp.decode(&code) && code != "" {
		return Error(http.StatusBadRequest, code, "the element cannot take this input")
	}
	return resp
}
