package page_test

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var screenScenarios = []func(*scene){scrollAreas, swipeWithoutSideEffects, pictureIsThePageArea, tapNeedsACurrentPicture, liveViewGivesWay, rotate, rotationThatDoesNotHappen, resize}

func scrollAreas(s *scene) {
	s.open(`<style>html{scroll-behavior:smooth}</style><div id=list style="height:100px;overflow:auto"><p style="height:900px">rows</p></div><div style="height:5000px"></div>`)
	for _, step := range []struct {
		target   page.Target
		by, want float64
	}{{page.Target{}, 300, 300}, {page.Target{}, -900, -300}, {page.CSS("#list"), 50, 50}} {
		if moved, err := s.Scroll(s.ctx, step.target, 0, step.by); err != nil || math.Round(moved.Y) != step.want { // A phone scrolls by whole pixels of its own.
			s.Errorf("Scroll(%v, %v) = %v, %v", step.target, step.by, moved, err)
		}
	}
	s.is("Math.round(list.scrollTop)", "50")
}

func swipeWithoutSideEffects(s *scene) {
	s.open(`<div style="height:5000px">tall</div>
		<script>seen=[];for(const type of["click","mousedown","touchstart"])addEventListener(type,()=>seen.push(type),true)</script>`)
	swiped, err := s.Swipe(s.ctx, page.Target{}, page.Up)
	s.ok(err)
	method, level, seen := "script", page.Unsupported, `[]`
	if s.on(browsertest.Chromium, browsertest.ChromiumPhone, browsertest.AppiumAndroid) || s.engine == browsertest.IOS {
		method, level, seen = "touch", page.Supported, `["touchstart"]`
	}
	if swiped.Method != method || s.Support().Touch != level {
		s.Errorf("swiped by %s, and touch is %s", swiped.Method, s.Support().Touch)
	}
	s.is(`[scrollY>100,document.querySelectorAll("iframe").length,seen]`, `[true,0,`+seen+`]`)
}

// cornerPage is red in the viewport's first corner, and has a blue button.
const cornerPage = clickLog + `<div style="position:fixed;left:0;top:0;width:4px;height:4px;background:red"></div>
	<button id=blue style="position:fixed;left:150px;top:120px;width:24px;height:24px;border:0;background:blue"></button>
	<input id=field style="margin:20px">`

// frameOfCornerPage checks that a picture starts where the page does, and finds the button in it.
func (s *scene) frameOfCornerPage() (page.Frame, image.Point) {
	s.Helper()
	frame, err := s.LiveFrame(s.ctx)
	s.ok(err)
	picture, err := png.Decode(bytes.NewReader(frame.PNG))
	s.ok(err)
	if r, g, _, _ := picture.At(0, 0).RGBA(); r < 0xf000 || g > 0x1000 || picture.Bounds().Size() != image.Pt(frame.Width, frame.Height) {
		s.Fatalf("the picture of %v starts with %v", picture.Bounds(), picture.At(0, 0))
	}
	for y := range frame.Height {
		for x := range frame.Width {
			if r, g, b, _ := picture.At(x, y).RGBA(); r == 0 && g == 0 && b == 0xffff {
				return frame, image.Pt(x+10, y+10)
			}
		}
	}
	s.Fatal("the button is not in the picture")
	return frame, image.Point{}
}

func pictureIsThePageArea(s *scene) {
	s.open(cornerPage)
	frame, button := s.frameOfCornerPage()
	s.is("Math.round(visualViewport.height*devicePixelRatio)", strconv.Itoa(frame.Height))
	s.ok(s.TapAt(s.ctx, frame, button.X, button.Y))
	s.ok(s.ScrollAt(s.ctx, frame, button.X, button.Y, 0, 10))
	s.is("log", `["blue"]`)
	sent := slices.DeleteFunc(s.requests(func() { s.ok(errOf(s.Screenshot(s.ctx))) }), func(r webdrivertest.Request) bool {
		return s.on(browsertest.Android) && r.Is("GET /session/*/alert/text")
	})
	if len(sent) != 2 {
		s.Errorf("a calibrated screenshot sent %v", sent)
	}
	if support := s.Support(); support.DOM != page.Supported || support.Screenshot != page.Supported || support.LiveView != page.Supported {
		s.Errorf("Support = %+v", support)
	}
	if s.engine == browsertest.Android { // Only the imitation has a keyboard.
		s.ok(s.Fill(s.ctx, page.CSS("#field"), "keyboard"))
		s.fails(s.TapAt(s.ctx, frame, button.X, frame.Height-1), page.ErrCoordinatesUnreliable, "viewport")
		s.fails(s.TapAt(s.ctx, frame, button.X, button.Y), page.ErrCoordinatesUnreliable, "keyboard")
		if above, _ := s.frameOfCornerPage(); above.Height >= frame.Height {
			s.Errorf("with the keyboard, the picture is still %d high", above.Height)
		}
		s.run(`blue.style.position = "absolute"`) // No keyboard moves this.
		s.ok(s.TapAt(s.ctx, frame, button.X, button.Y))
		s.is("log", `["blue","blue"]`)
	}
}

// tallFiller lets a script scroll the page, without the scroll bar for which WebKitGTK darkens the first pixel.
const tallFiller = `<style>html{overflow:hidden}</style><div style="height:300vh"></div>`

func tapNeedsACurrentPicture(s *scene) {
	s.open(cornerPage + tallFiller)
	frame, button := s.frameOfCornerPage()
	s.run("scrollTo(0,40)")
	s.fails(s.TapAt(s.ctx, frame, button.X, button.Y), page.ErrCoordinatesUnreliable, "scrolled")
	s.open(cornerPage + tallFiller)
	s.fails(s.TapAt(s.ctx, frame, button.X, button.Y), page.ErrCoordinatesUnreliable, "navigated")
	s.is("log", `[]`)
}

func liveViewGivesWay(s *scene) {
	s.only(browsertest.Chromium)
	s.open("page")
	release, done := make(chan struct{}), make(chan error)
	struck := s.hub.Inject(webdrivertest.Fault{Hold: release})
	go func() { done <- errOf(s.Snapshot(s.ctx, 0)) }()
	<-struck
	err := errOf(s.LiveFrame(s.ctx))
	close(release)
	s.ok(<-done)
	s.fails(err, page.ErrBusy)
}

func rotate(s *scene) {
	s.open(cornerPage)
	if !s.on(browsertest.IOS, browsertest.Android) {
		s.fails(errOf(s.Rotate(s.ctx, page.Landscape)), page.ErrOrientationUnsupported)
		remote := page.New(page.Direct(s.session), page.Options{Remote: true})
		s.fails(errOf(remote.Rotate(s.ctx, page.Landscape)), page.ErrOrientationUnsupported)
		if level := remote.Support().Orientation; level != page.Unsupported {
			s.Errorf("orientation is %s", level)
		}
		return
	}
	s.ok(s.Fill(s.ctx, page.CSS("#field"), "keyboard"))
	s.ok(errOf(s.VerifyOrientation(s.ctx, page.Portrait)))
	s.fails(errOf(s.impatient().VerifyOrientation(s.ctx, page.Landscape)), page.ErrOrientationMismatch, "portrait")
	for _, want := range []page.Orientation{page.Landscape, page.Portrait} {
		rotation, err := s.Rotate(s.ctx, want)
		if err != nil || (rotation.Viewport[0] > rotation.Viewport[1]) != (want == page.Landscape) || s.State().Orientation != want || s.Support().Orientation != page.Supported {
			s.Fatalf("Rotate(%s) = %+v, %v", want, rotation, err)
		}
		frame, button := s.frameOfCornerPage()
		s.ok(s.TapAt(s.ctx, frame, button.X, button.Y))
	}
	s.is("log", `["blue","blue"]`)
}

func rotationThatDoesNotHappen(s *scene) {
	s.only(browsertest.Android)
	s.open("page")
	p := page.New(page.Direct(s.session), page.Options{Remote: true, Timeout: 200 * time.Millisecond})
	s.hub.Inject(webdrivertest.Fault{Command: "* /session/*/orientation", NotRun: true, Times: -1, Status: http.StatusOK, Body: `{"value":"LANDSCAPE"}`})
	s.fails(errOf(p.Rotate(s.ctx, page.Landscape)), page.ErrOrientationTimeout, "screenshot")
	if p.State().Orientation != "" || p.Support().Orientation != page.Unverified {
		s.Errorf("State = %+v, Support = %+v", p.State(), p.Support())
	}

	s.hub.ClearFaults()
	release, done := make(chan struct{}), make(chan error)
	struck := s.hub.Inject(webdrivertest.Fault{Command: "POST /session/*/orientation", Hold: release})
	go func() { done <- errOf(s.Rotate(s.ctx, page.Portrait)) }()
	<-struck
	err := s.session.Refresh(s.ctx)
	close(release)
	s.fails(<-done, page.ErrOrientationNavigated)
	s.ok(err)
}

func resize(s *scene) {
	s.open("page")
	size := page.Size{Width: 700, Height: 500}
	if s.on(browsertest.Chromium) {
		size.Width = 320
	}
	original, err := s.Evaluate(s.ctx, "[innerWidth,innerHeight]")
	s.ok(err)
	resized, err := s.Resize(s.ctx, size)
	if s.on(browsertest.IOS, browsertest.Android) {
		s.fails(err, page.ErrViewportFixed)
		return
	}
	if s.on(browsertest.ChromiumPhone) {
		s.fails(err, page.ErrViewportUnsupported)
		return
	}
	if err != nil || resized.Applied != size {
		s.Fatalf("Resize = %+v, %v", resized, err)
	}
	s.open("another page")
	s.is("[innerWidth,innerHeight]", "["+strconv.Itoa(size.Width)+",500]")
	s.ok(errOf(s.Resize(s.ctx, page.Size{})))
	s.is("[innerWidth,innerHeight]", string(original))
}
