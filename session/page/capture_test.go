package page_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const capturedSecret = "hunter2-secret"

func serveTraffic(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/echo":
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer socket.Close(websocket.StatusNormalClosure, "")
		for {
			kind, data, err := socket.Read(r.Context())
			if err != nil || socket.Write(r.Context(), kind, data) != nil {
				return
			}
		}
	case "/api/text":
		fmt.Fprint(w, "key="+capturedSecret+" "+strings.Repeat("日", 20))
	case "/api/binary":
		fmt.Fprint(w, "\x00\xff\x01")
	case "/huge":
		fmt.Fprint(w, strings.Repeat("x", 17<<20))
	case "/api/broken":
		panic(http.ErrAbortHandler)
	default:
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		fmt.Fprint(w, "<!doctype html><title>Traffic</title>")
	}
}

// trafficRig is a page whose traffic a test makes through the session itself.
type trafficRig struct {
	*page.Page
	session *webdriver.Session
	url     string
}

func (r trafficRig) run(t *testing.T, body string) {
	t.Helper()
	const helpers = `
		const next = (target, type) => new Promise(resolve => target.addEventListener(type, resolve, {once: true}));
		const connect = async path => { const s = new WebSocket("ws://" + location.host + path); await next(s, "open"); return s };
		const echo = (s, data) => (s.send(data), next(s, "message"));`
	if _, err := r.session.Execute(t.Context(), helpers+"return (async () => {"+body+"})()"); err != nil {
		t.Fatal(err)
	}
}

func (r trafficRig) start(t *testing.T, opts page.CaptureOptions) page.CaptureStatus {
	t.Helper()
	status, err := r.StartCapture(t.Context(), opts)
	if err != nil || !status.Active {
		t.Fatalf("StartCapture: %+v, %v", status, err)
	}
	return status
}

func (r trafficRig) watch(t *testing.T, opts page.WatchOptions) page.CaptureBatch {
	t.Helper()
	batch, err := r.WatchCapture(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// collect follows the cursor until it has n records.
func (r trafficRig) collect(t *testing.T, n int, opts page.WatchOptions) (records []page.CaptureRecord) {
	t.Helper()
	opts.Wait = 20 * time.Second
	for len(records) < n {
		batch := r.watch(t, opts)
		if len(batch.Records) == 0 {
			t.Fatalf("only %+v, then %+v", records, batch)
		}
		records, opts.AfterSequence = append(records, batch.Records...), batch.NextSequence
	}
	return records
}

func TestCaptureAndConsole(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(serveTraffic))
	defer site.Close()
	for _, engine := range []browsertest.Engine{browsertest.Chromium, browsertest.Firefox} {
		t.Run(string(engine), func(t *testing.T) {
			session, _ := browsertest.OpenWith(t, engine, webdriver.Capabilities{"webSocketUrl": true})
			p := page.New(page.Direct(session), page.Options{Dir: t.TempDir(), Mask: redact.New(capturedSecret).String})
			r := trafficRig{p, session, site.URL}
			if err := errors.Join(p.Listen(t.Context()), session.Navigate(t.Context(), site.URL)); err != nil {
				t.Fatal(err)
			}
			if got := p.CaptureSupport(); !got.Supported || got.PageInstrumentation != (engine == browsertest.Firefox) {
				t.Errorf("support %+v", got)
			}
			t.Run("console", r.testConsole)
			t.Run("sockets", r.testSockets)
			t.Run("older socket", r.testOlderSocket)
			t.Run("http", r.testHTTP)
			if engine == browsertest.Firefox { // Chromium hands it over all the same
				t.Run("huge body", r.testHugeBody)
			}
			t.Run("another tab", r.testAnotherTab)
			t.Run("cursor", r.testCursor)
			t.Run("limits", r.testLimits)
			t.Run("session ends", r.testSessionEnds)
		})
	}
}

func (r trafficRig) testConsole(t *testing.T) {
	await := func(opts page.ConsoleOptions, enough func(page.ConsoleLog) bool) page.ConsoleLog {
		for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			log, err := r.Console(t.Context(), opts)
			if err != nil || time.Now().After(deadline) {
				t.Fatalf("console: %+v, %v", log, err)
			} else if enough(log) {
				return log
			}
		}
	}
	r.run(t, `console.log("key", "`+capturedSecret+`"); console.warn("é".repeat(5000)); setTimeout(() => { throw new Error("boom") })`)
	log := await(page.ConsoleOptions{}, func(log page.ConsoleLog) bool { return len(log.Messages) == 3 })
	if m := log.Messages; m[0].Text != "key <redacted>" || m[1].Text != strings.Repeat("é", 1024) || !m[1].Truncated ||
		m[2].Source != "javascript" || !strings.Contains(m[2].Text, "boom") {
		t.Errorf("messages %+v", m)
	}
	if log, _ := r.Console(t.Context(), page.ConsoleOptions{Level: "warn", MaxMessages: 1}); !log.More || log.NextSequence != 2 || log.Messages[0].Level != "warn" {
		t.Errorf("first warning: %+v", log)
	}
	r.run(t, `for (let i = 0; i < 1002; i++) console.log(i)`)
	log = await(page.ConsoleOptions{AfterSequence: 3}, func(log page.ConsoleLog) bool { return log.Dropped == 2 })
	if log.Messages[0].Text != "2" {
		t.Errorf("after the loss: %+v", log.Messages[0])
	}
}

func (r trafficRig) testSockets(t *testing.T) {
	r.start(t, page.CaptureOptions{URLPatterns: []string{"wanted"}, MaxPayloadBytes: 12})
	if err := r.session.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.run(t, `await echo(await connect("/echo"), "other");
		const s = await connect("/echo?wanted");
		await echo(s, "key=`+capturedSecret+`"); await echo(s, new Uint8Array([0, 255]));
		s.close(); await next(s, "close")`)
	var got []string
	for _, record := range r.collect(t, 8, page.WatchOptions{IncludePayload: true}) {
		got = append(got, fmt.Sprint(record.Kind, " ", record.Opcode, " ", record.Truncated, " ", record.Payload))
	}
	want := []string{
		"capture_started 0 false ", "websocket_created 0 false ", "websocket_opened 0 false ",
		"websocket_frame_sent 1 true key=<redacte", "websocket_frame_received 1 true key=<redacte",
		"websocket_frame_sent 2 false AP8=", "websocket_frame_received 2 false AP8=", "websocket_closed 0 false ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	status, err := r.StopCapture(t.Context())
	if c := status.KnownConnections; err != nil || status.Active || status.PayloadsTruncated != 2 || len(c) != 1 ||
		c[0].State != "closed" || c[0].SentFrames != 2 || c[0].ReceivedBytes != 20 || c[0].LastSequence != 8 || strings.Contains(c[0].URL, "wanted") {
		t.Errorf("status %+v, %v", status, err)
	}
	r.run(t, `if (WebSocket.prototype.send.name !== "send" || WebSocket.prototype.constructor !== WebSocket) throw new Error("still instrumented")`)
}

func (r trafficRig) testOlderSocket(t *testing.T) {
	r.run(t, `window.older = await connect("/echo")`)
	r.start(t, page.CaptureOptions{ExcludeSent: true})
	r.run(t, `await echo(window.older, "late")`)
	record := r.collect(t, 1, page.WatchOptions{AfterSequence: 1, IncludePayload: true})[0]
	status, _ := r.CaptureStatus(t.Context())
	if record.Direction != "received" || record.Payload != "late" || !status.KnownConnections[0].ObservedExisting {
		t.Errorf("%+v, %+v", record, status)
	}
}

func (r trafficRig) testHTTP(t *testing.T) {
	r.start(t, page.CaptureOptions{IncludeHTTP: true, IncludeHTTPBodies: true, URLPatterns: []string{"/api/"}, MaxPayloadBytes: 20})
	r.run(t, `for (const path of ["/other", "/api/text?token=private", "/api/binary", "/api/broken"]) await fetch(path).then(r => r.blob(), () => {})`)
	r.collect(t, 3, page.WatchOptions{Kinds: []string{"http_completed", "http_failed"}})
	status, err := r.StopCapture(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := map[string][]string{}
	for _, record := range r.watch(t, page.WatchOptions{IncludePayload: true, URLPatterns: []string{"http"}}).Records {
		path := strings.TrimPrefix(record.URL, r.url)
		got[path] = append(got[path], strings.TrimSpace(fmt.Sprint(record.Kind, " ", record.Status, " ", record.Payload)))
	}
	served := []string{"http_request 0", "http_response 200", "http_completed 200"}
	want := map[string][]string{
		"/api/text?<redacted>": append(served, "http_response_body 200 key=<redacted> 日"),
		"/api/binary":          append(served, "http_response_body 200 AP8B"),
		"/api/broken":          {"http_request 0", "http_failed 0"},
	}
	got["/api/broken"] = slices.Compact(got["/api/broken"]) // a browser may try again
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	data, err := os.ReadFile(status.Path)
	if text := string(data); err != nil || int64(len(data)) != status.BytesWritten || strings.Contains(text, "private") || strings.Contains(text, "hunter2") ||
		strings.Count(text, `{"schema_version":1,"capture_id":"`+status.CaptureID) != int(status.RecordsWritten) {
		t.Errorf("%+v has the file %s, %v", status, data, err)
	}
}

func (r trafficRig) testHugeBody(t *testing.T) {
	r.start(t, page.CaptureOptions{IncludeHTTP: true, IncludeHTTPBodies: true, URLPatterns: []string{"/huge"}})
	r.run(t, `await (await fetch("/huge")).blob()`)
	if record := r.collect(t, 1, page.WatchOptions{Kinds: []string{"http_response_body"}})[0]; record.Error == "" || record.PayloadBytes != nil {
		t.Errorf("%+v", record)
	}
}

func (r trafficRig) testAnotherTab(t *testing.T) {
	r.start(t, page.CaptureOptions{})
	tab, err := r.session.NewTab(t.Context())
	if err = errors.Join(err, r.session.SwitchToWindow(t.Context(), tab), r.session.Navigate(t.Context(), r.url)); err != nil {
		t.Fatal(err)
	}
	r.run(t, `await echo(await connect("/echo"), "tab")`)
	if record := r.collect(t, 1, page.WatchOptions{Kinds: []string{"websocket_frame_received"}, IncludePayload: true})[0]; record.Payload != "tab" {
		t.Errorf("%+v", record)
	}
}

func (r trafficRig) testCursor(t *testing.T) {
	first := r.start(t, page.CaptureOptions{ExcludeSent: true})
	r.run(t, `const s = await connect("/echo"); for (let i = 100; i < 150; i++) await echo(s, "n" + i)`)
	frames := page.WatchOptions{Kinds: []string{"websocket_frame_received"}, IncludePayload: true, MaxRecords: 7, MaxPayloadBytes: 22}
	for i, record := range r.collect(t, 50, frames) {
		if record.Payload != fmt.Sprint("n", 100+i) || record.Sequence != uint64(4+i) {
			t.Fatalf("frame %d is %+v", i, record)
		}
	}
	frames.MaxPayloadBytes = 3
	if b := r.watch(t, frames); len(b.Records) != 1 || b.Records[0].Payload != "n10" || b.ReturnedPayloadsTruncated != 1 {
		t.Errorf("over the budget: %+v", b)
	}
	if b := r.watch(t, page.WatchOptions{Kinds: []string{"http_failed"}, Wait: time.Millisecond}); !b.TimedOut || b.NextSequence != 53 {
		t.Errorf("no match: %+v", b)
	}
	woken := make(chan page.CaptureBatch)
	go func() {
		batch, _ := r.WatchCapture(t.Context(), page.WatchOptions{CaptureID: first.CaptureID, AfterSequence: 53})
		woken <- batch
	}()
	second := r.start(t, page.CaptureOptions{})
	if b := <-woken; !b.CaptureChanged || b.CaptureID != second.CaptureID || b.NextSequence != 0 {
		t.Errorf("replaced: %+v", b)
	}
}

func (r trafficRig) testLimits(t *testing.T) {
	status := r.start(t, page.CaptureOptions{MaxFileBytes: 1000})
	r.run(t, `await echo(await connect("/echo"), "x".repeat(2000))`)
	if b := r.watch(t, page.WatchOptions{AfterSequence: 3}); !b.FileLimitReached || b.RecordsDropped == 0 || b.TimedOut {
		t.Errorf("full file: %+v", b)
	}
	data, _ := os.ReadFile(status.Path)
	data[0] = '#'
	if err := os.WriteFile(status.Path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if b := r.watch(t, page.WatchOptions{}); b.MalformedRecords != 1 || b.SequenceGaps != 1 || len(b.Records) != 2 {
		t.Errorf("spoilt line: %+v", b)
	}
	if err := os.Truncate(status.Path, 0); err != nil {
		t.Fatal(err)
	}
	if b := r.watch(t, page.WatchOptions{}); !b.FileReset {
		t.Errorf("emptied file: %+v", b)
	}
}

func (r trafficRig) testSessionEnds(t *testing.T) {
	r.start(t, page.CaptureOptions{})
	if err := r.session.Delete(t.Context()); err != nil {
		t.Fatal(err)
	}
	if b := r.watch(t, page.WatchOptions{Kinds: []string{"capture_stopped"}}); b.CaptureActive || len(b.Records) != 1 || b.Records[0].Error == "" {
		t.Errorf("after the session: %+v", b)
	}
}

func TestCaptureRefusals(t *testing.T) {
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	defer hub.Close()
	client, err := webdriver.NewLocal(hub.URL, webdriver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	session, err := client.NewSession(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	p := page.New(page.Direct(session), page.Options{Remote: true})
	expect := func(want error) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
	expect(page.ErrUnsupported)(p.StartCapture(ctx, page.CaptureOptions{}))
	expect(page.ErrUnsupported)(p.Console(ctx, page.ConsoleOptions{}))
	expect(page.ErrNoCapture)(p.StopCapture(ctx))
	expect(page.ErrNoCapture)(p.WatchCapture(ctx, page.WatchOptions{}))
	for _, opts := range []page.CaptureOptions{
		{IncludeHTTPBodies: true}, {ExcludeWebSocket: true}, {MaxPayloadBytes: 1<<20 + 1}, {MaxFileBytes: -1},
		{URLPatterns: []string{""}}, {URLPatterns: slices.Repeat([]string{"x"}, 33)},
	} {
		expect(page.ErrInvalidInput)(p.StartCapture(ctx, opts))
	}
	for _, opts := range []page.WatchOptions{{Wait: time.Hour}, {MaxRecords: 251}, {MaxPayloadBytes: -1}, {Kinds: []string{"http"}}} {
		expect(page.ErrInvalidInput)(p.WatchCapture(ctx, opts))
	}
	expect(page.ErrInvalidInput)(p.Console(ctx, page.ConsoleOptions{Level: "loud"}))
	if p.CaptureSupport().Supported || hub.Count("") != 1 {
		t.Errorf("support %+v after %v", p.CaptureSupport(), hub.Requests())
	}
}

func TestCaptureSampleOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/capture-v1.ndjson")
	if err != nil {
		t.Fatal(err)
	}
	type sparse page.CaptureRecord
	for line := range strings.Lines(string(data)) {
		var record struct {
			SchemaVersion int    `json:"schema_version"`
			CaptureID     string `json:"capture_id"`
			sparse
		}
		err := json.Unmarshal([]byte(line), &record)
		if again, _ := json.Marshal(record); err != nil || string(again)+"\n" != line {
			t.Errorf("%s reads back as %s, %v", line, again, err)
		}
		if full, _ := json.Marshal(page.CaptureRecord(record.sparse)); strings.Count(string(full), `":`) != 16 || !strings.Contains(string(full), ":null") {
			t.Errorf("a watch would give %s", full)
		}
	}
}
