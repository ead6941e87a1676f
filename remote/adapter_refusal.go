package remote

import (
	"net/http"
	"strings"

	"github.com/horizon-browser/sdk/webdriver"
)

// Refusal is the reason why a hub refused New Session. Its value is the code
// of the error that the caller gets.
type Refusal string

// The reasons that call for different remedies.
const (
	RefusalOther             Refusal = ""
	RefusalAuthentication    Refusal = "authentication_failed"
	RefusalEntitlement       Refusal = "entitlement_missing"
	RefusalDeviceUnavailable Refusal = "device_unavailable"
	RefusalRateLimited       Refusal = "rate_limited"
)

// Message returns a fixed text that is safe to show to anyone. A provider's
// own words are not: they can name the account or repeat the request.
func (r Refusal) Message() string {
	switch r {
	case RefusalAuthentication:
		return "the provider rejected the credential; check it, and that the endpoint is in the account's region"
	case RefusalEntitlement:
		return "the account may not start automation sessions; check its plan and remaining minutes"
	case RefusalDeviceUnavailable:
		return "the provider has no such device free; check the target against `horizon-browser devices`, or try again later"
	case RefusalRateLimited:
		return "the provider is limiting this account's requests; wait before trying again"
	}
	return "the provider refused to start the session; check the target and its capability_extensions"
}

// Phrases maps the words that a provider refuses with to their meaning. An
// adapter's Classify method is usually one of these.
type Phrases []Phrase

// Phrase is a part of a provider's message, in any case, and what it means.
type Phrase struct {
	Text  string
	Means Refusal
}

// Classify returns the meaning of the first phrase that err's message holds,
// or else that of its HTTP status. A 401 and a 429 speak for themselves.
func (p Phrases) Classify(err *webdriver.Error) Refusal {
	byStatus := refusalByStatus(err.Status)
	if byStatus == RefusalAuthentication || byStatus == RefusalRateLimited {
		return byStatus
	}
	message := strings.ToLower(err.Message)
	for _, phrase := range p {
		if strings.Contains(message, strings.ToLower(phrase.Text)) {
			return phrase.Means
		}
	}
	return byStatus
}

func refusalByStatus(status int) Refusal {
	switch status {
	case http.StatusUnauthorized:
		return RefusalAuthentication
	case http.StatusPaymentRequired, http.StatusForbidden:
		return RefusalEntitlement
	case http.StatusTooManyRequests:
		return RefusalRateLimited
	}
	return RefusalOther
}
