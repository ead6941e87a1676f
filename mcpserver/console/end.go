package console

import (
	"net/http"
	"time"

	"github.com/horizon-browser/sdk/mcpserver/panel"
)

// End tells the open pages that the host is about to exit. They then keep
// showing how its plans and panels ended. Call it after closing the host, and
// follow it with [http.Server.Shutdown], which lets the news go out.
func (c *Console) End() { c.end() }

// endWait is how long a request waits for the end. It is short, so that a
// server which shuts down without End is not held up for long.
const endWait = 20 * time.Second

// An ending is all that a page shows once the host has gone.
type ending struct {
	Panels []panelSummary        `json:"panels"`
	Audits map[string][]auditRow `json:"audits"`
	Jobs   []jobSummary          `json:"jobs"`
}

// serveEnding answers at the end, or after a while with nothing.
func (c *Console) serveEnding(w http.ResponseWriter, r *http.Request) error {
	select {
	case <-c.ended:
	case <-r.Context().Done():
		return nil
	case <-time.After(endWait):
		return writeDone(w, nil)
	}
	last := ending{Panels: c.summaries(), Audits: map[string][]auditRow{}, Jobs: c.jobs()}
	for _, p := range c.host.Panels(panel.User) {
		last.Audits[p.ID()] = newestRows(p)
	}
	return writeJSON(w, last)
}
