package gateway

import (
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

// downloadHeader marks our script's request for a link with a download attribute, and holds "=" and that.
const downloadHeader = "Horizon-Download"

func isAttachment(h http.Header) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(h.Get("Content-Disposition"))), "attachment")
}

// isShown reports whether browsers display that media type, and do not save it.
func isShown(kind string) bool {
	family, _, _ := strings.Cut(kind, "/")
	if slices.Contains([]string{"text/csv", "text/tab-separated-values", "text/calendar", "text/vcard"}, kind) {
		return false
	}
	return isText(kind) || kind == "application/pdf" || slices.Contains([]string{"", "image", "video", "audio", "multipart"}, family)
}

// takeDownload saves a file that would have stayed on the device. The browser is
// told that there is no content, so it keeps its page as it does for a download.
func (x *exchange) takeDownload(r *http.Response) bool {
	escaped, linked := strings.CutPrefix(x.in.Header.Get(downloadHeader), "=")
	saved := x.record.Type == traffic.Document && r.StatusCode == http.StatusOK && (isAttachment(r.Header) || !isShown(mediaType(r.Header)))
	if x.watcher.Download == nil || r.StatusCode/100 == 3 || (!linked && !saved) {
		return false
	}
	_, disposition, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	suggested, _ := url.PathUnescape(escaped)
	save := x.watcher.Download(cmp.Or(disposition["filename"], suggested, path.Base(x.in.URL.Path)), x.record.URL)
	if r.StatusCode >= http.StatusBadRequest {
		save(failedReader{io.ErrUnexpectedEOF})
		return false
	}
	x.outlive()
	go func(body io.ReadCloser) {
		defer x.cancel()
		defer body.Close()
		save(body)
	}(r.Body)
	r.StatusCode, r.Body, r.ContentLength, r.Trailer = http.StatusNoContent, http.NoBody, 0, nil
	r.Header = http.Header{"Set-Cookie": r.Header["Set-Cookie"], "Cache-Control": {"no-store"}}
	return true
}

// maxDataURL bounds a file that a link holds in itself.
const maxDataURL = 64 << 20

// saveUpload saves a file that the page made: a blob's content, or a data: URL.
func saveUpload(r *http.Request, w *Watcher) {
	query := r.URL.Query()
	save := w.Download(query.Get("name"), query.Get("url"))
	if query.Get("url") != "data:" {
		save(r.Body)
		return
	}
	address, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxDataURL))
	kind, data, _ := strings.Cut(string(address), ",")
	if plain, err := url.PathUnescape(data); err == nil { // A stray percent sign is data.
		data = plain
	}
	switch {
	case err != nil:
		save(failedReader{err})
	case strings.HasSuffix(kind, ";base64"):
		save(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(data, "="))))
	default:
		save(strings.NewReader(data))
	}
}
