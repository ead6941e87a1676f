package providersim

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
)

// serveHub gives the test hub the provider's dialect.
func (c *Cloud) serveHub(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		c.Hub.ServeHTTP(w, r)
		return
	}
	newSession := r.Method == http.MethodPost && r.URL.Path == hubPath+"/session"
	if newSession && c.refuse != nil && c.admits(r) {
		if status, body := c.refuse(peekCapabilities(r)); status != 0 {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
			return
		}
	}

	recorded := httptest.NewRecorder()
	c.Hub.ServeHTTP(recorded, r)
	var reply struct {
		Value object `json:"value"`
	}
	_ = json.Unmarshal(recorded.Body.Bytes(), &reply) // most values are no objects, and pass as they are
	switch id := text(reply.Value, "sessionId"); {
	case newSession && id != "" && c.granted != nil:
		capabilities, _ := reply.Value["capabilities"].(object)
		reply.Value["capabilities"] = merged(capabilities, c.granted(id))
		writeJSON(w, reply)
	case text(reply.Value, "error") == "invalid session id" && c.deadSession != nil:
		c.deadSession(w, r)
	default:
		maps.Copy(w.Header(), recorded.Header())
		w.WriteHeader(recorded.Code)
		_, _ = recorded.Body.WriteTo(w)
	}
}

// peekCapabilities leaves the body to be read again.
func peekCapabilities(r *http.Request) object {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var request struct {
		Capabilities struct{ AlwaysMatch object }
	}
	_ = json.Unmarshal(body, &request) // the hub refuses a malformed one
	return request.Capabilities.AlwaysMatch
}
