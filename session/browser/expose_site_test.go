package browser_test

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
)

// An exposedSite is an application, its API on a second port, and a third server with TLS.
type exposedSite struct {
	app, api, secure *httptest.Server

	mu   sync.Mutex
	seen map[string]*http.Request // the last request for each path, with its body in Form
}

func newExposedSite(t *testing.T) *exposedSite {
	s := &exposedSite{seen: map[string]*http.Request{}}
	s.app, s.api, s.secure = httptest.NewUnstartedServer(s), httptest.NewUnstartedServer(s), httptest.NewUnstartedServer(s)
	s.app.Start()
	s.api.Start()
	s.secure.StartTLS()
	t.Cleanup(func() {
		for _, server := range []*httptest.Server{s.app, s.api, s.secure} {
			server.CloseClientConnections()
			server.Close()
		}
	})
	return s
}

func (s *exposedSite) origins() []string { return []string{s.app.URL, s.api.URL, s.secure.URL} }

// last returns an empty request if there was none.
func (s *exposedSite) last(path string) *http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.seen[path], &http.Request{})
}

const exposedHead = `<!doctype html><html><head><meta name=viewport content="width=device-width">`

func (s *exposedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	s.mu.Lock()
	s.seen[r.URL.Path] = r.Clone(r.Context())
	s.mu.Unlock()
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	if r.Header.Get("Origin") == s.app.URL {
		h.Set("Access-Control-Allow-Origin", s.app.URL)
		h.Set("Access-Control-Allow-Credentials", "true")
		h.Set("Access-Control-Allow-Headers", "content-type")
	}
	switch r.URL.Path {
	case "/start":
		http.Redirect(w, r, s.app.URL+"/home?from=start", http.StatusFound)
	case "/home":
		h.Add("Set-Cookie", "sid=1; Path=/; HttpOnly")
		h.Add("Set-Cookie", "flash=hello; Path=/")
		h.Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprintf(zipped, exposedHead+`<title>Home</title><script>window.api = %q</script><p id=own>%s</p><a href="%[2]s/next">Next</a>
			<form method=post action="%[2]s/posted"><input type=hidden name=back value="%[2]s/home"><input type=password name=pass aria-label=Password><button>Send</button></form>`,
			s.api.URL, s.app.URL)
	case "/tls":
		h.Add("Set-Cookie", "__Host-token=abc; Path=/; Secure; SameSite=None")
		fmt.Fprintf(w, exposedHead+`<a href="%s/tls-next">Next</a>`, s.secure.URL)
	case "/data":
		h.Set("Content-Type", "application/json")
		h.Add("Set-Cookie", "csrf=7; Path=/")
		fmt.Fprint(w, `{"items":3}`)
	case "/missing":
		http.NotFound(w, r)
	case "/events":
		h.Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case "/echo":
		echo(w, r)
	case "/private":
		if user, password, _ := r.BasicAuth(); user != "ada" || password != exposedPassword {
			h.Set("WWW-Authenticate", `Basic realm="staging"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, exposedHead+"<h1>"+r.Header.Get("Authorization")+"</h1>")
	case "/strict", "/strict-meta":
		strictPage(w, r)
	case "/files":
		fmt.Fprint(w, exposedHead+`<p><a href=/report>Report</a><p><a href=/data download=items.json>Items</a><p><a href="data:text/plain;base64,aGk=" download=hi.txt>Hi</a>
			<p><button onclick="const a = document.createElement('a'); a.href = window.URL.createObjectURL(new Blob(['made'])); a.download = 'made.txt'; a.click(); window.URL.revokeObjectURL(a.href)">Make</button>`)
	case "/report":
		h.Set("Content-Type", "text/csv")
		h.Set("Content-Disposition", `attachment; filename="report.csv"`)
		fmt.Fprint(w, "link,"+s.app.URL)
	default:
		fmt.Fprint(w, exposedHead+"<h1>"+r.URL.Path+"</h1>")
	}
}

const exposedPassword = "tr0ub4dor&3-staging"

// strictPage is in Cyrillic, says so late, and allows only the script with its nonce.
func strictPage(w http.ResponseWriter, r *http.Request) {
	const policy = "default-src 'none'; script-src 'nonce-abc'"
	w.Header().Set("Content-Type", "text/html")
	meta := `<meta http-equiv=Content-Security-Policy content="` + policy + `">`
	if r.URL.Path == "/strict" {
		w.Header().Set("Content-Security-Policy", policy)
		meta = ""
	}
	fmt.Fprint(w, "<!doctype html>"+meta+"<title>"+strings.Repeat(" ", 600)+"\xcf\xe8\xf0</title><meta charset=windows-1251>\n"+
		`<script nonce=abc>console.warn("first", "line", 2, [1, 2], {a: 1}); window.scripts = document.scripts.length</script>`+"\n"+
		"<script>window.forbidden = true</script>\n"+
		`<script nonce=abc>throw new Error("boom")</script>`)
}

func echo(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}) // It checks Origin.
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }() // The page may have closed it.
	socket.SetReadLimit(1 << 20)
	for {
		kind, message, err := socket.Reader(r.Context())
		if err != nil {
			return
		}
		data, _ := io.ReadAll(message)
		_ = socket.Write(r.Context(), kind, data)
	}
}
