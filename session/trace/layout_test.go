package trace_test

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/trace"
)

func TestAComparisonOfWideScreensHasTheWholeWidth(t *testing.T) {
	var wide bytes.Buffer
	if err := png.Encode(&wide, image.NewGray(image.Rect(0, 0, 1280, 720))); err != nil {
		t.Fatal(err)
	}
	record := &trace.Trace{Scene: &trace.Scene{Screenshot: &trace.Picture{Data: wide.Bytes()}}}
	record.Add(trace.Step{Description: "compare", Error: "differs", Pictures: []trace.Picture{
		{Label: "expected", Data: wide.Bytes()}, {Label: "actual", Data: wide.Bytes()}, {Label: "difference", Data: wide.Bytes()},
	}})
	report := pageOf(t, record)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, report) }))
	defer site.Close()

	session, _ := browsertest.Open(t, browsertest.Chromium)
	err := page.New(page.Direct(session), page.Options{}).Run(t.Context(), page.Navigate(site.URL), page.Wait(page.CSS(".failure"), page.Satisfies(`card => {
		const [pictures, screen] = [".comparison", ".screen"].map(part => card.querySelector(part).getBoundingClientRect());
		return innerWidth > 760 && screen.height > 200 && pictures.width > .9 * card.offsetWidth && screen.top >= pictures.bottom;
	}`)))
	if err != nil {
		t.Error(err)
	}
}
