package page

import (
	"context"
	"errors"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
)

// change runs an operation that may make the page navigate, at most once and
// only in the document that answered last. It reports whether the page answered
// with a new document, in which case there is no result.
func (c *command) change(ctx context.Context, req request, result any) (navigated bool, err error) {
	req.resumes = true
	before, began := c.documents.latest, time.Now()
	r, err := c.send(ctx, req, false)
	switch {
	case errors.Is(err, ErrDocumentChanged) || (err == nil && r.Document != before):
		// A document older than the request was on its way already, and may have come first.
		var now loadStatus
		if _, err := c.call(ctx, request{Op: "loadStatus"}, &now); err != nil || !now.youngerThan(began) {
			return false, fault.Errorf(ErrDocumentChanged, "the page navigated just as the input was sent; look at the page before repeating it")
		}
		return true, nil
	case err != nil:
		return false, err
	}
	return false, c.unpack(req, r, result)
}
