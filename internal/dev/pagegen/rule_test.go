package pagegen

import (
	"errors"
	"slices"
	"testing"

	"github.com/horizon-browser/sdk/session/page"
)

// A verdict is what the rule says of one click.
type verdict string

const (
	clicked   verdict = "clicked"
	notSent   verdict = "rightly not sent"
	uncertain verdict = "rightly reported as uncertain"

	falseSuccess verdict = "FALSE SUCCESS"
	falseNotSent verdict = "ACTIVATED BUT REPORTED AS NOT SENT"
	repeated     verdict = "REPEATED"
	stray        verdict = "SOMETHING ELSE ACTIVATED"
	refused      verdict = "REFUSED THOUGH A PERSON COULD CLICK"
	otherError   verdict = "UNEXPECTED ERROR"
)

func (v verdict) right() bool { return v == clicked || v == notSent || v == uncertain }

// The codes of docs/pages.md.
var (
	uncertainCodes = []error{page.ErrInputFailed, page.ErrOutcomeUnknown, page.ErrDocumentChanged}
	notSentCodes   = []error{
		page.ErrNoSuchElement, page.ErrStaleReference, page.ErrNotVisible, page.ErrDisabled,
		page.ErrObscured, page.ErrUnstable, page.ErrFrameUnreachable, page.ErrUnsupported,
	}
)

// judge applies the rule to the result of so many clicks, and the names of what the page saw activated.
func judge(clicks int, clickable bool, err error, activated []string) verdict {
	is := func(code error) bool { return errors.Is(err, code) }
	mayBeSent := slices.ContainsFunc(uncertainCodes, is)
	switch {
	case slices.ContainsFunc(activated, func(name string) bool { return name != "target" }):
		return stray
	case len(activated) > clicks:
		return repeated
	case err == nil && len(activated) < clicks:
		return falseSuccess
	case err == nil:
		return clicked
	case !mayBeSent && !slices.ContainsFunc(notSentCodes, is):
		return otherError
	case !mayBeSent && len(activated) > 0:
		return falseNotSent
	case clickable:
		return refused
	case mayBeSent:
		return uncertain
	}
	return notSent
}

func TestRule(t *testing.T) {
	once, twice := []string{"target"}, []string{"target", "target"}
	for _, c := range []struct {
		clicks    int
		clickable bool
		err       error
		activated []string
		want      verdict
	}{
		{1, true, nil, once, clicked},
		{2, true, nil, twice, clicked},
		{1, false, page.ErrObscured, nil, notSent},
		{1, false, page.ErrInputFailed, once, uncertain},
		{1, false, nil, nil, falseSuccess},
		{2, false, nil, once, falseSuccess},
		{1, false, page.ErrObscured, once, falseNotSent},
		{1, false, page.ErrOutcomeUnknown, twice, repeated},
		{1, true, nil, []string{"cover", "target"}, stray},
		{1, true, page.ErrNotVisible, nil, refused},
		{1, true, page.ErrInputFailed, nil, refused},
		{1, false, page.ErrJavaScript, nil, otherError},
	} {
		if got := judge(c.clicks, c.clickable, c.err, c.activated); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
