package gateway

import (
	"bufio"
	"io"
	"net/http"
	"strings"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

func mediaType(h http.Header) string {
	kind, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

// isText reports whether a body of that media type may hold links.
func isText(kind string) bool {
	return strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "javascript") ||
		strings.HasSuffix(kind, "+xml") || kind == "application/xml"
}

func (x *exchange) translateHeaders(h http.Header) {
	for name, values := range h {
		for i, value := range values {
			switch {
			case name != "Set-Cookie":
				values[i] = x.names.toBrowser(value)
			case x.renamed():
				values[i] = x.setCookieForBrowser(value)
			}
		}
	}
}

type readCloser struct {
	io.Reader
	io.Closer
}

// translateBody replaces the origins in a text, and gives a renamed page our script.
func (x *exchange) translateBody(r *http.Response) {
	kind := mediaType(r.Header)
	opens := x.record.Type == traffic.Document && x.renamed()
	if opens && r.StatusCode == http.StatusNotModified { // Its headers replace the stored page's.
		newPage(x).amendHeaders(r.Header)
	}
	_, pinned := x.pinned.Load(x.in.URL.Path)
	if x.finished.Load() || pinned || r.StatusCode == http.StatusPartialContent || r.Header.Get("Content-Encoding") != "" ||
		isAttachment(r.Header) || strings.Contains(strings.ToLower(r.Header.Get("Content-Type")), "utf-16") {
		return
	}
	source := readCloser{r.Body, r.Body}
	if kind == "text/html" || (kind == "" && opens) {
		var start []byte
		start, source.Reader = firstBytes(r.Body)
		r.Body = source
		sniffed := http.DetectContentType(start)
		if strings.Contains(sniffed, "utf-16") || (kind == "" && !strings.HasPrefix(sniffed, "text/html")) {
			return
		}
		p := newPage(x)
		if opens {
			p.amendHeaders(r.Header)
			keepEncoding(r.Header, start)
		}
		r.Body = p.rewritten(source, opens)
	} else if isText(kind) {
		r.Body = readCloser{&translator{names: x.names, source: source}, source}
	} else {
		return
	}
	r.Header.Del("Content-Length")
	r.ContentLength = -1
}

// firstBytes returns what body has at hand, without waiting for more, and a reader of all of it.
func firstBytes(body io.Reader) (start []byte, whole io.Reader) {
	buffered := bufio.NewReader(body)
	if _, err := buffered.Peek(1); err != nil {
		return nil, failedReader{err}
	}
	start, _ = buffered.Peek(buffered.Buffered())
	return start, buffered
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
