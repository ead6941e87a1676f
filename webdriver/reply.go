package webdriver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
)

// A reply is the envelope of both dialects: W3C has only a value, while the
// JSON wire protocol adds a session id and a numeric status.
type reply struct {
	Value     json.RawMessage `json:"value"`
	SessionID json.RawMessage `json:"sessionId"`
	Status    json.RawMessage `json:"status"`
	// Message is where gateways in front of a hub put their words.
	Message json.RawMessage `json:"message"`

	httpStatus int
}

// legacyReasons names the JSON wire protocol's statuses in W3C terms.
var legacyReasons = map[int]string{
	6: "invalid session id", 7: "no such element", 8: "no such frame", 9: "unknown command",
	10: "stale element reference", 11: "element not interactable", 12: "invalid element state",
	17: "javascript error", 19: "invalid selector", 21: "timeout", 23: "no such window",
	24: "invalid cookie domain", 25: "unable to set cookie", 26: "unexpected alert open", 27: "no such alert",
	28: "script timeout", 32: "invalid selector", 33: "session not created", 34: "move target out of bounds",
	60: "element not interactable", 61: "invalid argument", 62: "no such cookie", 64: "element click intercepted",
}

// refusals are the errors that a driver raises before it acts. After any
// other, such as a timeout, the click may well have happened.
var refusals = []string{
	"detached shadow root", "element click intercepted", "element not interactable", "invalid argument",
	"invalid cookie domain", "invalid element state", "invalid selector", "invalid session id", "no such alert",
	"no such cookie", "no such element", "no such frame", "no such shadow root", "no such window",
	"session not created", "stale element reference", "unable to set cookie", "unexpected alert open",
	"unknown command", "unknown method", "unsupported operation",
}

// otherReasons are the rest of the specification's errors.
var otherReasons = []string{
	"insecure certificate", "javascript error", "move target out of bounds", "script timeout", "timeout",
	"unable to capture screen", "unknown error",
}

var reasonSyntax = regexp.MustCompile(`^[a-z]+( [a-z]+){0,4}$`)

func (c *Client) decode(req request, status int, body []byte) (*reply, error) {
	r := &reply{httpStatus: status}
	isJSON := json.Unmarshal(body, r) == nil
	var legacyStatus int
	isLegacy := json.Unmarshal(r.Status, &legacyStatus) == nil
	if status/100 != 2 || legacyStatus != 0 {
		return nil, c.refusal(req, r, legacyStatus, body)
	}
	if isJSON && req.returnsNothing && r.holdsError() {
		return nil, c.refusal(req, r, 0, body)
	}
	if isJSON && (r.Value != nil || isLegacy || r.SessionID != nil) {
		return r, nil
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, req.unreadable(status, "the reply is empty")
	}
	return nil, req.unreadable(status, "the reply is not a WebDriver one: "+c.scrub(req, string(body)))
}

// holdsError reports whether the value has the form of a W3C error.
func (r *reply) holdsError() bool {
	var value struct {
		Error string `json:"error"`
	}
	return json.Unmarshal(r.Value, &value) == nil && value.Error != ""
}

// refusal reads a reply that reports a failure.
func (c *Client) refusal(req request, r *reply, legacyStatus int, body []byte) *Error {
	var value struct {
		Error   string `json:"error"`
		Message string `json:"message"`
		Data    struct {
			Text string `json:"text"`
		} `json:"data"`
	}
	_ = json.Unmarshal(r.Value, &value) // whatever is missing has a fallback
	message := cmp.Or(value.Message, jsonText(r.Value), jsonText(r.Message))
	reason := value.Error
	if !slices.Contains(refusals, reason) && !slices.Contains(otherReasons, reason) { // a user's name may be part of one
		reason = c.secrets.String(reason)
	}
	if !reasonSyntax.MatchString(reason) {
		message, reason = cmp.Or(message, value.Error), ""
		if r.Value != nil && legacyStatus != 0 {
			reason = cmp.Or(legacyReasons[legacyStatus], "unknown error")
		} else if message == "" {
			message = string(body)
		}
	}
	failure := req.failure(req.delivery(r.httpStatus, reason), r.httpStatus, c.scrub(req, message))
	failure.Reason, failure.AlertText = reason, c.secrets.String(value.Data.Text)
	return failure
}

func (r request) delivery(status int, reason string) Delivery {
	switch {
	case fromGateway(status):
		return MayHaveRun
	case r.allocates, slices.Contains(refusals, reason):
		return Refused
	case reason == "" && status/100 == 4 && status != http.StatusRequestTimeout:
		return Refused
	}
	return MayHaveRun
}

// jsonText returns raw's text if it is a JSON string, and "" otherwise.
func jsonText(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text)
	return text
}
