package gateway

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

// A journal is a sink that keeps a line for each event.
type journal struct {
	unwatched
	mu    sync.Mutex
	lines []string
}

func (j *journal) note(words ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, strings.TrimSpace(fmt.Sprintln(words...)))
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.lines, "; ")
}

func (j *journal) Request(r traffic.Request) { j.note(r.Stage, r.Status, r.Error) }
func (j *journal) Message(m traffic.Message) { j.note(m.Text) }
func (j *journal) Socket(s traffic.Socket)   { j.note(s.Kind, s.Binary, s.Size, s.Data) }
func (j *journal) FrameLimit() int           { return 5 }

func (r *rig) journal() *journal {
	j := new(journal)
	r.Watch(Watcher{Sink: j, Console: true})
	return j
}

func TestTranslationIsTheSameInAnyPieces(t *testing.T) {
	r := newRig(t, Options{}, "http://localhost:3000", "https://api.example.com", "http://[::1]:81")
	app, api, six := r.Entry("http://localhost:3000")[7:], r.Entry("https://api.example.com")[7:], r.Entry("http://[::1]:81")[7:]
	const untouched = ` http://localhost:30001 https://localhost:3000 http://localhost:3000.evil.example localhost:3000 https://api.example.com:444 /\/ // `
	text := `"http://localhost:3000/a" ws://localhost:3000 [//localhost:3000] https:\/\/api.example.com\/b wss://api.example.com. http://[::1]:81` + untouched
	want := `"http://` + app + `/a" ws://` + app + ` [//` + app + `] http:\/\/` + api + `\/b ws://` + api + `. http://` + six + untouched
	if got := r.ToCaller(want); got != text {
		t.Errorf("back:\n got %s\nwant %s", got, text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var pieces []io.Reader
		for piece := range slices.Chunk([]byte(text), 1+random.IntN(60)) {
			pieces = append(pieces, bytes.NewReader(piece))
		}
		if got, _ := io.ReadAll(&translator{names: r.names.Load(), source: io.MultiReader(pieces...)}); string(got) != want {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	}
	for _, other := range []string{"http://" + app + ".evil.example/", "http://evil-" + app + "/", "https://" + app + "/"} {
		if got := r.AddressForCaller(other); got != other {
			t.Errorf("%s passes for %s", other, got)
		}
	}
}

var ourScript = regexp.MustCompile(`<script>\(\(\)=>\{.*?\)\}\)\(\)</script>`)

func TestPagesKeepTheirBytes(t *testing.T) {
	var body, contentType, policy string
	app := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", policy)
		fmt.Fprint(w, strings.ReplaceAll(body, "APP", "http://"+r.Host))
	})
	r := newRig(t, Options{}, app.URL)
	get := func(path string, headers ...string) string {
		return strings.NewReplacer(app.URL, "APP", r.Entry(app.URL), "SHOWN").Replace(ourScript.ReplaceAllString(r.get(r.Entry(app.URL+path), headers...).body, "@"))
	}
	huge := strings.Repeat("x ", maxToken)
	for _, each := range []struct{ contentType, policy, body, want string }{
		{"text/html", "", "\ufeff<!DOCTYPE html>\r\n<!-- <head> --><HTML><Head><META charset=utf-8><TITLE>\xff</TITLE>", "\ufeff<!DOCTYPE html>\r\n<!-- <head> --><HTML><Head><META charset=utf-8>@<TITLE>\xff</TITLE>"},
		{"text/html", "", `<A HREF='APP/x?a&amp;b'>APP</A><script>"APP"</script><a href="unfinished`, `@<A HREF='SHOWN/x?a&amp;b'>APP</A><script>"SHOWN"</script><a href="unfinished`},
		{"text/html", "script-src 'sha256-x'", `<script>"APP"</script>`, `@<script>"APP"</script>`},
		{"text/html", "", "<p>" + huge + "<a href=APP/>", "@<p>" + huge + "<a href=SHOWN/>"},
		{"text/html", "", "\xff\xfe<\x00p\x00>\x00", "\xff\xfe<\x00p\x00>\x00"},
		{"text/html", "", "", ""},
		{"", "", "<html><p>", "<html>@<p>"},
		{"application/json", "", `{"a":"APP"}`, `{"a":"SHOWN"}`},
		{"image/png", "", "APP", "APP"},
		{"text/html", "", `<script src=/pinned.js integrity=sha256-x></script>`, `@<script src=/pinned.js integrity=sha256-x></script>`},
	} {
		contentType, policy, body = each.contentType, each.policy, each.body
		if got := get("/", "Upgrade-Insecure-Requests", "1"); got != each.want {
			t.Errorf("\n got %.200q\nwant %.200q", got, each.want)
		}
	}
	contentType, body = "text/javascript", `"APP"`
	if pinned, other := get("/pinned.js"), get("/other.js"); pinned != `"APP"` || other != `"SHOWN"` {
		t.Errorf("a script whose hash the page names: %s; another: %s", pinned, other)
	}
	contentType, body = "text/html", "<a href=APP/>"
	if got := get("/part"); got != "<a href=SHOWN/>" {
		t.Errorf("HTML that a script fetched: %s", got)
	}
	if strings.ContainsFunc(pageScript(), func(r rune) bool { return r < ' ' || r > '~' }) || strings.Contains(pageScript(), "</") {
		t.Error("the script would not survive every encoding, or a <script> element")
	}
}

func TestPoliciesAllowThePageWhatTheyDid(t *testing.T) {
	for policy, want := range map[string]string{
		"img-src 'none'":                                 "img-src 'none'",
		"default-src 'self' 'unsafe-inline';":            "default-src 'self' 'unsafe-inline';",
		"default-src 'none'":                             "default-src 'none'; script-src HASH; connect-src END",
		"script-src 'unsafe-inline' 'nonce-a'":           "script-src 'unsafe-inline' 'nonce-a' HASH",
		"Script-Src-Elem a; script-src 'unsafe-inline'":  "script-src-elem a HASH; script-src 'unsafe-inline'",
		"script-src a, connect-src b":                    "script-src a HASH,connect-src b END",
		"upgrade-insecure-requests; frame-ancestors a b": "frame-ancestors a b",
	} {
		if got := amendPolicies(policy, "HASH", "END"); got != want {
			t.Errorf("%s became %s, want %s", policy, got, want)
		}
	}
}

func TestCookiesKeepTheirReach(t *testing.T) {
	r := newRig(t, Options{}, "https://app.example.com", "https://api.example.com:8443")
	o := r.originOf("https://app.example.com")
	site := strings.TrimPrefix(o.domain, "app")
	for line, want := range map[string]string{
		"a=b; Secure; SameSite=None; HttpOnly": "a=b; HttpOnly; Domain=.app" + site,
		"__Secure-a=b; domain=.Example.com":    "hb.__Secure-a=b; Domain=" + site,
		"a=b; Domain=other.example":            "a=b; Domain=other.example",
	} {
		if got := o.setCookieForBrowser(line); got != want {
			t.Errorf("%s became %s, want %s", line, got, want)
		}
	}
	if !strings.HasSuffix(r.Entry("https://api.example.com:8443"), ".api"+site) {
		t.Error("the two are no longer one site")
	}
	for _, domain := range []string{"api.example.com", ".example.com", "other.example"} {
		name, shown, _ := r.CookieForBrowser("about:blank", "__Secure-a", domain)
		if name, back, _ := r.CookieForCaller("", name, shown); name != "__Secure-a" || back != domain {
			t.Errorf("%s became %s, and then %s of %s", domain, shown, name, back)
		}
	}
}

func TestRequestsAreTranslated(t *testing.T) {
	app := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, r.FormValue("next"), " ", string(body), r.Header.Get("X-Forwarded-For"))
	})
	r := newRig(t, Options{}, app.URL)
	shown := r.Entry(app.URL)
	got := r.send(http.MethodPost, shown+"?next="+url.QueryEscape(shown), `"`+shown+`"`, "Content-Type", "application/json", "X-Forwarded-For", "tunnel")
	if want := app.URL + ` "` + app.URL + `"`; got.body != want {
		t.Errorf("the application saw %s, want %s", got.body, want)
	}
}

func TestAFormsFieldsAreTranslatedAndItsFilesAreNot(t *testing.T) {
	app := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, r.ContentLength, string(body))
	})
	r := newRig(t, Options{}, app.URL)
	shown := r.Entry(app.URL)
	field := func(origin string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"filename\"\r\n\r\nsee\r\n\r\n" + origin + "/x\r\n"
	}
	file := func(padding int) string {
		return "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n\xff" + shown + strings.Repeat("x", padding) + "\r\n"
	}
	for _, padding := range []int{0, 2 * maxHeldBody} {
		form := func(origin string) string {
			return field(origin) + file(0) + field(origin) + file(padding) + "--b--\r\n"
		}
		got := r.send(http.MethodPost, shown, form(shown), "Content-Type", "multipart/form-data; boundary=b")
		if want := fmt.Sprint(len(form(app.URL)), form(app.URL)); got.body != want {
			t.Errorf("the application saw\n%.600q, want\n%.600q", got.body, want)
		}
	}
}

func TestStreamsAreNotHeldBack(t *testing.T) {
	app := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.FormValue("type"))
		fmt.Fprint(w, "<p>first\n<p>")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	r := newRig(t, Options{}, app.URL)
	for _, kind := range []string{"text/html", "text/event-stream", "video/mp4"} {
		response, err := r.client.Get(r.Entry(app.URL + "?type=" + kind))
		if err != nil {
			t.Fatal(err)
		}
		if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "<p>first\n" {
			t.Errorf("%s: %q, %v", kind, line, err)
		}
		response.Body.Close() // The application's Close then waits for its handler, which proves that this reached it.
	}
}

func TestRoutesLoginsAndRecordsBelongToOneSession(t *testing.T) {
	app := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, "real", r.Header.Get("Authorization"), r.Header.Get("X-Added"), string(body))
	})
	a := newRig(t, Options{}, app.URL)
	b := join(t, a.gateway, app.URL)
	ofA, ofB := a.journal(), b.journal()
	a.SetLogin(app.URL, "u", "p")
	a.Route("/mock", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "mock") }))
	a.Route("/panic", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("oops") }))
	a.Route("/look", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		seen, _ := io.ReadAll(r.Body)
		r.Header.Set("X-Added", " saw "+string(seen))
		PassOn(r)
	}))
	got := []string{a.get(a.Entry(app.URL + "/mock")).body, b.get(b.Entry(app.URL + "/mock")).body, a.send(http.MethodPost, a.Entry(app.URL+"/look"), "1").body}
	if want := []string{"mock", "real", "realBasic dTpwsaw 11"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := a.get(a.Entry(app.URL + "/panic")); got.header.Get("Location") != a.Entry(app.URL)+":1/" {
		t.Errorf("after a panic: %v", got)
	}
	const whole = "request 0; response 200; completed 200"
	if want := whole + "; " + whole + "; request 0; failed 0 the route's handler panicked: oops"; ofA.String() != want || ofB.String() != whole {
		t.Errorf("the records are %s, and the other's %s", ofA, ofB)
	}
}

func TestReportsMayOverlap(t *testing.T) {
	r := newRig(t, Options{})
	j := r.journal()
	a, b, c := traffic.Message{Text: "a"}, traffic.Message{Text: "b"}, traffic.Message{Text: "c"}
	for _, report := range []Report{{"1", 0, []traffic.Message{a, b}}, {"1", 0, []traffic.Message{a}}, {"2", 0, []traffic.Message{a}}, {"1", 1, []traffic.Message{b, c}}} {
		r.Report(report)
	}
	if j.String() != "a; b; a; c" {
		t.Errorf("got %s", j)
	}
}

func TestFramesInAnyPieces(t *testing.T) {
	frames := "\x01\x83\x01\x02\x03\x04```" + "\x89\x01p" + "\x80\x03def" + "\x81\x00" + "\x82\x7e\x01\x00" + strings.Repeat("z", 256) + "\x88\x00"
	for _, source := range []io.Reader{strings.NewReader(frames), iotest.OneByteReader(strings.NewReader(frames))} {
		j := new(journal)
		f := frameReader{x: &exchange{watcher: &Watcher{Sink: j}}, kind: "frame"}
		for buffer := make([]byte, 1024); ; {
			n, err := source.Read(buffer)
			if f.take(buffer[:n]); err != nil {
				break
			}
		}
		if want := "frame false 6 abcde; frame false 0; frame true 256 zzzzz"; j.String() != want {
			t.Errorf("got %s, want %s", j, want)
		}
	}
}
