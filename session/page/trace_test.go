package page_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"runtime"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/session/trace"
)

var traceScenarios = []func(*scene){tracedStepsCostNoRequest, tracedValuesAreLengths, tracedPicturesMarkTheTarget, tracedSceneHasTheRefusedRequest}

func (s *scene) trace(opts trace.Options) (*trace.Trace, *page.Tracer) {
	record := &trace.Trace{}
	tracer := s.Trace(opts, record.Add)
	s.Cleanup(tracer.Stop)
	return record, tracer
}

func tracedStepsCostNoRequest(s *scene) {
	s.only(browsertest.Chromium)
	address := s.serve(`<input id=name><button onclick="this.textContent='Paid'">Pay</button>`)
	_, _, line, _ := runtime.Caller(0)
	steps := []page.Step{
		page.Navigate(address + "?key=1"),
		page.Func("pay", func(ctx context.Context, p *page.Page) error { return p.Click(ctx, page.Role("button", "Pay")) }),
		page.Text(page.CSS("button"), nil),
	}
	s.ok(s.Run(s.ctx, steps...))
	plain := len(s.requests(func() { s.ok(s.Run(s.ctx, steps...)) }))
	record, tracer := s.trace(trace.Options{})
	traced := len(s.requests(func() { s.ok(s.Run(s.ctx, steps...)) }))
	unlike := trace.WithPictures(errors.New("it differs"), trace.Picture{Label: "actual"})
	s.fails(s.Run(s.ctx, page.Func("compare", func(context.Context, *page.Page) error { return unlike })), unlike)
	tracer.Stop()
	s.ok(s.Reload(s.ctx))

	var got string
	counted := 0
	for _, step := range record.Steps {
		got += fmt.Sprintf("%s|%s|%s|%s|%d\n", step.Description, step.Source, step.Result, step.Error, len(step.Pictures))
		counted += step.Requests
		if step.URL != address+"?<redacted>" {
			s.Errorf("%s ended on %s", step.Description, step.URL)
		}
	}
	s.has(got, fmt.Sprintf(`|trace_test.go:%d|||0
click button "Pay"|trace_test.go:%d|||0
read the text of button|trace_test.go:%d|"Paid"||0
compare|`, line+2, line+3, line+4), "||it differs|1\n")
	if traced != plain || counted != plain || len(record.Steps) != 4 {
		s.Errorf("%d requests without a trace, %d with one, which counts %d in:\n%s", plain, traced, counted, got)
	}
}

func tracedValuesAreLengths(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<form oninput="out.textContent = [mail, pin, card, key].map(field => field.value).join(' + ') + ' ' + encodeURIComponent(mail.value)">
		<input id=mail><input id=age><input id=pin type=password><input id=card autocomplete=cc-number><input id=key></form><p id=out></p>`)
	hiding, hider := s.trace(trace.Options{})
	showing, shower := s.trace(trace.Options{Values: true})
	s.ok(s.Run(s.ctx,
		page.Fill(page.CSS("#mail"), "ada@example.test"), page.Fill(page.CSS("#age"), "36"), page.Fill(page.CSS("#pin"), "qzx9"),
		page.Fill(page.CSS("#card"), "4242424242424242"), page.Fill(page.CSS("#key"), "hunter2-hunter2", page.Secret(s.site)), page.Text(page.CSS("#out"), nil)))
	s.fails(errOf(s.Wait(s.ctx, page.CSS("#out"), page.HasText("Dear ada@example.test"), page.Within(1))), page.ErrWaitTimeout, "ada@example.test")
	textOf := func(record *trace.Trace, tracer *page.Tracer) string {
		record.Scene = tracer.Scene(s.ctx)
		record.Scene.Screenshot = nil
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		s.ok(encoder.Encode(record))
		s.lacks(text.String(), "qzx9", "42424242", "hunter2")
		return text.String()
	}
	hidden, shown := textOf(hiding, hider), textOf(showing, shower)
	s.lacks(hidden, "example.test", `\"36\"`)
	s.has(hidden, "Dear <16 characters>", "value=<2 characters>", "<16 characters> + <redacted> + <redacted> + <redacted> <16 characters>")
	s.has(shown, `"result":"\"ada@example.test\""`, `value=\"36\"`, `"result":"<redacted>"`)
}

// No engine here has BiDi or a log of requests, as a cloud phone has none unless it is asked for.
func tracedSceneHasTheRefusedRequest(s *scene) {
	s.mux.HandleFunc("/api", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	s.open(`<script>fetch("/api?token=t0k3n").then(r => r.text()).then(() => document.title = "done")</script>`)
	s.ok(errOf(s.Wait(s.ctx, page.Target{}, page.Satisfies(`performance.getEntriesByType("resource").some(e => e.name.includes("/api"))`))))
	_, tracer := s.trace(trace.Options{})
	seen := tracer.Scene(s.ctx)
	s.has(fmt.Sprint(seen.Requests), s.site+"/api?<redacted>")
	if s.on(browsertest.Chromium, browsertest.Firefox, browsertest.AppiumAndroid) { // WebKit tells no status.
		s.has(fmt.Sprint(seen.Problems), "/api?<redacted> answered 401")
	}
}

// colorAt returns the color in the middle of a part of a picture, to the nearest of eight.
func (s *scene) colorAt(data []byte, box trace.Box) string {
	s.Helper()
	picture, _, err := image.Decode(bytes.NewReader(data))
	s.ok(err)
	size := picture.Bounds().Size()
	r, g, b, _ := picture.At(int((box.X+box.Width/2)*float64(size.X)), int((box.Y+box.Height/2)*float64(size.Y))).RGBA()
	return fmt.Sprintf("#%x%x%x", r>>15*15, g>>15*15, b>>15*15)
}

func tracedPicturesMarkTheTarget(s *scene) {
	s.only(browsertest.Chromium, browsertest.IOS)
	next := s.serve(`<input id=key style="background:#0f0;width:200px;height:60px"><p id=total style="background:#00f;height:40px">7</p>`)
	s.open(`<a href="` + next + `" aria-label=Next onclick="const r = new XMLHttpRequest; r.open('POST', '/hit', false); r.send()" style="display:block;margin:2000px 40px;width:90px;height:30px;background:#f00"></a>`)
	record, tracer := s.trace(trace.Options{Screenshots: true})
	s.ok(s.Run(s.ctx, page.Click(page.Role("link", "Next")), page.Fill(page.CSS("#key"), "hunter2-hunter2", page.Secret(s.site))))
	s.fails(errOf(s.Wait(s.ctx, page.CSS("#total"), page.HasText("8"), page.Within(1))), page.ErrWaitTimeout)
	var colors []string
	for _, step := range record.Steps {
		for _, picture := range step.Pictures {
			colors = append(colors, s.colorAt(picture.Data, picture.Mark))
		}
	}
	last := tracer.Scene(s.ctx).Screenshot
	// The link before it is clicked, the secret's field painted over, and the text that was wrong.
	if got := fmt.Sprint(colors, s.colorAt(last.Data, last.Mark)); got != "[#f00 #000 #00f]#00f" {
		s.Errorf("the marks are on %s", got)
	}
	field, err := s.ScreenshotWith(s.ctx, page.ScreenshotOptions{Element: page.CSS("#key")})
	s.ok(err)
	if got := s.colorAt(field.PNG, trace.Box{Width: 1, Height: 1}); got != "#f0f" {
		s.Errorf("in a picture for a baseline, the secret's field is %s", got)
	}
	if hits := s.hitCount(); hits != 1 {
		s.Errorf("the link was clicked %d times", hits)
	}
}
