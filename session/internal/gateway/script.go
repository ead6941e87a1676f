package gateway

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

//go:embed page.js
var pageSource string

// pageScript is on one line, so that the page's own line numbers stay true.
var pageScript = sync.OnceValue(func() string {
	return regexp.MustCompile(`(?m)^\s*(//.*|/\*\*.*\*/)?\s*|\r?\n`).ReplaceAllString(pageSource, "")
})

// scriptFor returns the script of o's pages, and its hash as a policy writes it.
func (o *origin) scriptFor(w *Watcher) (script, hash string) {
	settings, _ := json.Marshal(struct {
		Endpoint  string `json:"endpoint"`
		Host      string `json:"host"`
		Domain    string `json:"domain"`
		Console   bool   `json:"console"`
		Downloads bool   `json:"downloads"`
	}{o.shown.String() + ownPath, o.real.Hostname(), o.domain, w.Console, w.Download != nil})
	script = "(()=>{" + pageScript() + "start(" + string(settings) + ")})()"
	sum := sha256.Sum256([]byte(script))
	return script, "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// serveScript takes what the script sends.
func (o *origin) serveScript(w http.ResponseWriter, r *http.Request) {
	switch watcher := o.session.watcher.Load(); {
	case r.Method == http.MethodPost && r.URL.Path == ownPath+"console":
		var report Report
		if json.NewDecoder(io.LimitReader(r.Body, maxReport)).Decode(&report) == nil {
			o.session.Report(report)
		}
	case r.Method == http.MethodPost && r.URL.Path == ownPath+"download" && watcher.Download != nil:
		saveUpload(r, watcher)
	default:
		http.NotFound(w, r)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

const (
	maxReport = 16 << 20
	// maxReporters bounds the documents whose counts are kept.
	maxReporters = 4096
)

// A Report is the messages of one document of which it does not know that we have them.
type Report struct {
	Document string
	// Before counts the document's earlier messages.
	Before   int
	Messages []traffic.Message
}

// Report passes on the messages that are new. Reports may overlap, and overtake one another.
func (s *Session) Report(report Report) {
	watcher := s.watcher.Load()
	if !watcher.Console || len(report.Document) > 64 {
		return
	}
	s.reporting.Lock()
	defer s.reporting.Unlock()
	if len(s.reported) > maxReporters {
		clear(s.reported)
	}
	for i, message := range report.Messages {
		if number := report.Before + i + 1; number > s.reported[report.Document] {
			s.reported[strings.Clone(report.Document)] = number
			message.URL = s.ToCaller(message.URL)
			watcher.Message(message)
		}
	}
}
