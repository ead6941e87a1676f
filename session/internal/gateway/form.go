package gateway

import (
	"io"
	"mime"
	"net/http"
	"strings"
)

// translateFields gives the application its own origins in a multipart form, as which
// a script sends any FormData. Files keep their bytes. Only the start of the body is
// held, so that a large upload streams and still has a length.
//
// It works on the text, as mime/multipart can neither read a part of a form nor write one as it came.
func (x *exchange) translateFields(r *http.Request) {
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if params["boundary"] == "" || r.ContentLength <= 0 {
		return
	}
	start, _ := io.ReadAll(io.LimitReader(r.Body, maxHeldBody)) // After an error the transport finds the body short.
	delimiter := "\r\n--" + params["boundary"]
	parts := strings.Split(string(start), delimiter)
	for i, part := range parts[:len(parts)-1] { // The last is the form's end, or is cut off.
		if header, value, ok := strings.Cut(part, "\r\n\r\n"); ok && !strings.Contains(header, `; filename="`) {
			parts[i] = header + "\r\n\r\n" + x.names.toCaller(value)
		}
	}
	text := strings.Join(parts, delimiter)
	r.Body = readCloser{io.MultiReader(strings.NewReader(text), r.Body), r.Body}
	r.ContentLength += int64(len(text) - len(start))
}
