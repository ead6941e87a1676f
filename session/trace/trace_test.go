package trace_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/session/trace"
)

func smallPNG(t *testing.T) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func pageOf(t *testing.T, record *trace.Trace) string {
	t.Helper()
	var page strings.Builder
	if err := record.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func failedCheckout(t *testing.T) *trace.Trace {
	picture := smallPNG(t)
	refused := trace.Problem{Kind: "request", Text: "POST https://shop.test/api/pay 401"}
	record := &trace.Trace{
		Name: "checkout", NotRun: []string{"click Receipt", "click Done"},
		Browsers: []trace.Browser{{Device: "iPhone 16", Dashboard: "https://cloud.test/tests/7", Recording: "private-id"}},
		Scene: &trace.Scene{
			URL: "https://shop.test/pay", Outline: "button Pay", Requests: []trace.Request{{Method: "GET", URL: "https://shop.test/app.js", Status: 200}},
			Screenshot: &trace.Picture{Data: picture, Mark: trace.Box{X: .25, Y: .5, Width: .125, Height: .1}},
		},
	}
	record.Add(trace.Step{Description: "click Cookies", PassedOver: true, Error: "no such button"})
	record.Add(trace.Step{Description: "click Pay", Source: "pay_test.go:9", Duration: 40 * time.Millisecond, Requests: 3,
		Problems: []trace.Problem{refused, refused}, Pictures: []trace.Picture{{Data: picture}}})
	record.Add(trace.Step{Description: "wait for Paid", Source: "pay_test.go:10", Duration: 1500 * time.Millisecond, Error: "the text is Pay",
		Problems: []trace.Problem{{Kind: "exception", Text: "TypeError: no order\n at pay", Source: "app.js:4"}},
		Pictures: []trace.Picture{{Label: "expected", Data: picture}, {Label: "actual", Data: picture}}})
	return record
}

func TestThePageLeadsWithTheFailure(t *testing.T) {
	page := pageOf(t, failedCheckout(t))
	wantInOrder(t, page, "<h1>", "Failed", "checkout", "iPhone 16", `href="https://cloud.test/tests/7"`,
		"Step 3", "pay_test.go:10", "wait for Paid", "the text is Pay", ">expected<", ">actual<",
		"/api/pay 401", "2 times", "TypeError: no order", "data:image/png;base64,", "left:25.00%;top:50.00%;width:12.50%", "app.js", "button Pay",
		"Film strip", `id="frame-2"`, "Passed over: no such button", "3 requests", "2 steps not run")
	if strings.Contains(page, "private-id") || strings.Contains(page, "ZgotmplZ") {
		t.Errorf("the page shows the recording's id, or lost a value:\n%s", page)
	}
}

func TestAPassedRunShowsNoFailure(t *testing.T) {
	record := &trace.Trace{Passed: true}
	record.Add(trace.Step{Description: "click Gone", Error: "expected by the test"})
	if page := pageOf(t, record); strings.Contains(page, "The failure") || !strings.Contains(page, "expected by the test") {
		t.Error(page)
	}
}

func TestTextStaysText(t *testing.T) {
	const markup = "\"'><script>alert(1)</script>\x1b[2J"
	pictures := []trace.Picture{{Label: markup, Data: []byte("<svg>" + markup)}}
	problems := []trace.Problem{{Kind: markup, Text: markup, Source: markup}}
	record := &trace.Trace{
		Name: markup, Error: markup, Notes: []string{markup}, NotRun: []string{markup},
		Browsers: []trace.Browser{{Device: markup, Dashboard: "javascript:alert(1)"}},
		Scene:    &trace.Scene{URL: markup, Title: markup, Outline: markup, Gaps: []string{markup}, Requests: []trace.Request{{Method: markup, URL: markup, Error: markup}}},
	}
	record.Add(trace.Step{Description: markup, Source: markup, URL: markup, Result: markup, Error: markup, Problems: problems, Pictures: pictures})
	var suite strings.Builder
	runs := []trace.Run{{Name: markup, Device: markup, Error: markup, Link: "javascript:alert(1)", Dashboard: "javascript:alert(1)"}}
	if err := (&trace.Suite{Name: markup, Runs: runs}).WriteHTML(&suite); err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{pageOf(t, record), suite.String()} {
		if strings.Contains(page, "<script") || strings.Contains(page, "javascript:") || strings.Contains(page, "data:text") || !strings.Contains(page, "&lt;script&gt;") {
			t.Error(page)
		}
	}
	if summary := record.Summary(); strings.Contains(summary, "\x1b") {
		t.Errorf("the summary can steer a terminal: %q", summary)
	}
}

func TestSummary(t *testing.T) {
	const want = `last steps:
    1 passed over click Cookies (0 ms)
    2 ok     click Pay (pay_test.go:9, 40 ms)
    3 FAILED wait for Paid (pay_test.go:10, 1.5 s)
errors in the page:
  request: POST https://shop.test/api/pay 401
  exception: TypeError: no order (app.js:4)
page: https://shop.test/pay
dashboard: https://cloud.test/tests/7`
	if got := failedCheckout(t).Summary(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMemoryIsBoundedFor10000Steps(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, record := heap(), &trace.Trace{}
	for i := range 10_000 {
		long := strings.Repeat("x", 20<<10)
		record.Add(trace.Step{
			Description: fmt.Sprint("step ", i+1), Result: long, Problems: []trace.Problem{{Text: long}},
			Pictures: []trace.Picture{{Data: make([]byte, 40<<10)}},
		})
	}
	if grown := heap() - before; grown > 24<<20 {
		t.Errorf("600 MiB of steps left %d MiB", grown>>20)
	}
	last := record.Steps[len(record.Steps)-1]
	if record.Dropped != 9000 || last.Description != "step 10000" || len(last.Pictures) != 1 {
		t.Errorf("dropped %d, and the last is %q with %d pictures", record.Dropped, last.Description, len(last.Pictures))
	}
	wantInOrder(t, record.Summary(), "10000 ok     step 10000")
}

func TestASuiteHasARowForEachNameAndAColumnForEachDevice(t *testing.T) {
	var page strings.Builder
	suite := &trace.Suite{Name: "flows", Runs: []trace.Run{
		{Name: "cart", Device: "iphone", Passed: true, Link: "a/report.html"},
		{Name: "pay", Device: "pixel", Error: "covered", Link: "c/report.html", Dashboard: "https://cloud.test/7"},
		{Name: "cart", Device: "pixel", Passed: true, Link: "b/report.html"},
	}}
	if err := suite.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, page.String(), "1 of 3 runs failed", `"col">iphone`, `"col">pixel`, `"row">cart`, `href="a/report.html"`, `href="b/report.html"`,
		`"row">pay`, "<td></td>", `href="c/report.html"`, "covered", "https://cloud.test/7")
}

func TestPicturesTravelWithAnError(t *testing.T) {
	err := fmt.Errorf("compare: %w", trace.WithPictures(fs.ErrNotExist, trace.Picture{Label: "actual"}))
	if got := trace.PicturesOf(err); len(got) != 1 || got[0].Label != "actual" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v from %v", got, err)
	}
	if err := trace.WithPictures(nil, trace.Picture{}); err != nil {
		t.Errorf("pictures made an error of none: %v", err)
	}
}
