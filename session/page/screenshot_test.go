package page_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"net/http"
	"strings"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var screenshotScenarios = []func(*scene){
	fullPageShowsBarsOnce, pictureOfAnElement, pictureInFrames, picturesHoldStill, failedPictureLeavesThePage, pictureBeyondTheLayout, pictureLimits,
}

// wide skips, outside the wide suite, all engines but one.
func (s *scene) wide() {
	if !testenv.All() {
		s.only(browsertest.Chromium)
	}
}

var colourNames = map[[3]uint32]string{
	{255, 0, 0}: "red", {0, 255, 0}: "lime", {0, 0, 255}: "blue", {255, 255, 0}: "yellow", {0, 255, 255}: "cyan", {255, 0, 255}: "mask", {0, 0, 0}: "black", {255, 255, 255}: "white",
}

// A stripe is a run of one colour, in CSS pixels.
type stripe struct {
	colour string
	length float64
}

// shows checks the stripes down a picture, 20 CSS pixels from its edge, or across it.
func (s *scene) shows(opts page.ScreenshotOptions, across bool, want ...stripe) {
	s.Helper()
	density, err := page.Call[float64](s.ctx, s.Page, page.Target{}, "() => devicePixelRatio * visualViewport.scale")
	s.ok(err)
	before := s.pageState()
	frame, err := s.ScreenshotWith(s.ctx, opts)
	s.ok(err)
	if after := s.pageState(); after != before {
		s.Errorf("the page was\n%s\nand is left\n%s", before, after)
	}
	picture, err := png.Decode(bytes.NewReader(frame.PNG))
	s.ok(err)
	at, step := image.Pt(int(20*density), 0), image.Pt(0, 1)
	if across {
		at, step = image.Pt(0, at.X), image.Pt(1, 0)
	}
	var got []stripe
	for ; at.In(picture.Bounds()); at = at.Add(step) {
		r, g, b, _ := picture.At(at.X, at.Y).RGBA()
		name := colourNames[[3]uint32{r >> 8, g >> 8, b >> 8}]
		// An edge may be blended, where CSS pixels are no whole number of the device's.
		if len(got) == 0 || name != got[len(got)-1].colour && name != "" {
			got = append(got, stripe{colour: name})
		} else if got[len(got)-1] == (stripe{"", 1 / density}) {
			got[len(got)-1].colour = name
		}
		got[len(got)-1].length += 1 / density
	}
	if got[0].colour == "" && got[0].length < 1 {
		got = got[1:]
	}
	same := len(got) == len(want) && picture.Bounds().Size() == image.Pt(frame.Width, frame.Height)
	for i := 0; same && i < len(got); i++ {
		same = got[i].colour == want[i].colour && math.Abs(got[i].length-want[i].length) < 1
	}
	if !same {
		s.Errorf("the picture of %+v shows %v, want %v", opts, got, want)
	}
}

// pageState is all that a screenshot must leave alone.
func (s *scene) pageState() string {
	s.Helper()
	state, err := page.Call[string](s.ctx, s.Page, page.Target{}, `() => {
		const of = (doc) => [doc.documentElement.outerHTML.replace(/ cd_frame_id_="\w+"/g, ""), doc.activeElement.id, doc.getAnimations().map((a) => a.playState), Array.from(doc.querySelectorAll("*"), (el) => {
			const style = getComputedStyle(el)
			return [Math.round(el.scrollTop), Math.round(el.scrollLeft), style.opacity, style.top, style.caretColor, style.scrollSnapType, el.contentDocument ? of(el.contentDocument) : ""]
		})]
		return [of(document), Math.round(visualViewport.pageTop), Math.round(visualViewport.pageLeft), window.violations].join(" ")
	}`)
	s.ok(err)
	return state
}

func band(colour string, height int) string {
	return fmt.Sprintf(`<div class=%s style="height:%dpx;background:%[1]s"></div>`, colour, height)
}

const noMargin = `<style>body{margin:0}iframe{display:block}</style>`

// barsPage has its styles in a sheet, and a policy that allows no others.
func (s *scene) barsPage() {
	s.mux.HandleFunc("/bars.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css")
		fmt.Fprint(w, `html{scroll-behavior:smooth} body{margin:0} *{transition:opacity 5s}
			header,footer{position:fixed;left:0;right:0;height:40px} header{top:0;background:red} footer{bottom:0;background:blue;opacity:1!important}
			nav,h2{position:sticky;height:30px;margin:0} nav{top:40px;background:cyan} h2{top:70px!important;background:black}
			.a{height:300px;background:lime} .b{height:900px;background:yellow} #price{height:50px}`)
	})
	s.open(`<link rel=stylesheet href=/bars.css><header></header><div class=a></div><nav></nav><div class=b></div><h2></h2><div class=a></div>
		<p id=price>12</p><div class=b></div><footer></footer>`, "Content-Security-Policy", "default-src 'self'")
	s.run(`window.violations = 0, addEventListener("securitypolicyviolation", () => window.violations++), price.style.margin = 0, scrollTo({top: 777, behavior: "instant"})`)
}

func fullPageShowsBarsOnce(s *scene) {
	s.barsPage()
	s.shows(page.ScreenshotOptions{FullPage: true, Mask: []page.Target{page.CSS("#price"), page.Role("button", "Not there")}}, false,
		stripe{"red", 40}, stripe{"lime", 260}, stripe{"cyan", 30}, stripe{"yellow", 900}, stripe{"black", 30}, stripe{"lime", 300},
		stripe{"mask", 50}, stripe{"yellow", 860}, stripe{"blue", 40})
	s.wide()
	s.shows(page.ScreenshotOptions{Element: page.CSS(".b")}, false, stripe{"yellow", 900})
	s.shows(page.ScreenshotOptions{Element: page.CSS("footer")}, false, stripe{"blue", 40})

	// The last screen adds less than the bar's height, and the header becomes fixed only once the page has scrolled.
	s.open(noMargin + `<div id=bar style="position:absolute;top:0;width:100%">` + band("red", 40) + `</div><div style="height:calc(100vh + 15px);background:lime"></div>
		<div style="position:fixed;bottom:0;width:100%">` + band("blue", 60) + `</div><script>onscroll = () => bar.style.position = scrollY ? "fixed" : "absolute"</script>`)
	s.run(`bar.style.position = "fixed", bar.style.position = "absolute"`)
	height, err := page.Call[float64](s.ctx, s.Page, page.Target{}, "() => document.documentElement.scrollHeight")
	s.ok(err)
	s.shows(page.ScreenshotOptions{FullPage: true}, false, stripe{"red", 40}, stripe{"lime", height - 100}, stripe{"blue", 60})
}

func pictureOfAnElement(s *scene) {
	s.wide()
	s.open(noMargin + band("black", 1200) + `<div id=list style="height:300px;width:200px;overflow:auto;border:5px solid black;scroll-snap-type:y mandatory">
			<div style="height:100px;scroll-snap-align:start"></div><div id=tall>` + band("red", 250) + band("lime", 250) + band("blue", 200) + `</div></div>
		<div style="width:200px;overflow:auto"><div id=wide style="display:flex;width:450px;height:50px"><i style="flex:1;background:red"></i><i style="flex:2;background:blue"></i></div></div>
		<div style="height:60px;overflow:hidden"><div id=cut>` + band("lime", 40) + band("red", 400) + `</div></div>
		<p id=gone hidden>gone</p>` + band("black", 1200))
	s.shows(page.ScreenshotOptions{Element: page.CSS("#tall"), Mask: []page.Target{page.CSS(".lime")}}, false, stripe{"red", 250}, stripe{"mask", 250}, stripe{"blue", 200})
	s.shows(page.ScreenshotOptions{Element: page.CSS("#wide")}, true, stripe{"red", 150}, stripe{"blue", 300})
	s.shows(page.ScreenshotOptions{Element: page.CSS("#cut")}, false, stripe{"lime", 40}, stripe{"red", 20})
	s.fails(errOf(s.impatient().ScreenshotWith(s.ctx, page.ScreenshotOptions{Element: page.CSS("#gone")})), page.ErrNotVisible)
}

func pictureInFrames(s *scene) {
	s.wide()
	inner := s.serve(noMargin + band("black", 500) + `<div id=card>` + band("red", 200) + band("lime", 100) + band("blue", 200) + `</div>` + band("black", 500))
	for _, address := range []string{inner, foreign(inner)} {
		s.open(noMargin + band("yellow", 1200) + `<iframe style="height:300px;border:7px solid;padding:3px" src="` + address + `"></iframe>` + band("yellow", 1200))
		opts := page.ScreenshotOptions{Element: page.CSS("#card").In("iframe"), Mask: []page.Target{page.CSS(".lime").In("iframe"), page.CSS("p").In("#none")}}
		if address != inner && s.on(browsertest.IOS) {
			s.fails(errOf(s.ScreenshotWith(s.ctx, opts)), page.ErrFrameUnreachable)
			s.fails(errOf(s.ScreenshotWith(s.ctx, page.ScreenshotOptions{Mask: opts.Mask})), page.ErrFrameUnreachable)
			continue
		}
		s.shows(opts, false, stripe{"red", 200}, stripe{"mask", 100}, stripe{"blue", 200})
		if scrolled, err := page.Call[float64](s.ctx, s.Page, opts.Element, "(el) => el.ownerDocument.defaultView.scrollY"); err != nil || scrolled != 0 {
			s.Errorf("the frame is left at %v, %v", scrolled, err)
		}
	}
}

func picturesHoldStill(s *scene) {
	s.wide()
	const spinner = `<style>@keyframes spin{to{transform:rotate(1turn)}} b,b::after{display:block;width:30px;height:9px;background:red;animation:spin .7s linear infinite;content:"x"}</style><b></b>`
	s.open(noMargin + `<style>@keyframes end{to{background:lime}} #slide{transition:background 90s linear;background:red}</style>
		<div id=late><div style="height:30px;background:red;animation:end 90s forwards"></div><div id=slide style="height:30px"></div></div>
		<p><input id=field></p>` + spinner + `<div id=host></div><iframe srcdoc='` + spinner + `'></iframe>
		<svg height=20><rect width=9 height=9><animate attributeName=x to=200 dur=1.3s repeatCount=indefinite /></rect></svg>
		<script>host.attachShadow({mode:"open"}).innerHTML='` + spinner + `'; events=[]
			for (const type of ["animationend","animationcancel","transitionend","transitioncancel","transitionrun","blur"]) addEventListener(type,()=>events.push(type),true)</script>`)
	s.ok(s.Click(s.ctx, page.CSS("#field")))
	s.run(`late.hidden = true, new Promise((done) => setTimeout(done, 200))`)
	for _, take := range []func() (page.Frame, error){
		func() (page.Frame, error) { return s.Screenshot(s.ctx) },
		func() (page.Frame, error) { return s.ScreenshotWith(s.ctx, page.ScreenshotOptions{}) },
	} {
		var first image.Image
		for i := range 6 {
			frame, err := take()
			s.ok(err)
			picture, err := png.Decode(bytes.NewReader(frame.PNG))
			s.ok(err)
			if first = cmp.Or(first, picture); !alike(first, picture) {
				s.Errorf("picture %d of one page is not like the first", i+1)
			}
		}
	}
	s.run(`late.hidden = false, slide.offsetTop, slide.style.background = "blue", new Promise((done) => slide.ontransitionrun = () => done(events.length = 0))`)
	s.shows(page.ScreenshotOptions{Element: page.CSS("#late")}, false, stripe{"lime", 30}, stripe{"blue", 30})
	s.is(`[events, Array.from(late.children, (el) => +getComputedStyle(el).backgroundColor.match(/\d+/) > 128), document.querySelector("svg").animationsPaused()]`, `[[],[true,true],false]`)
}

// alike allows for the shade by which a browser's repainting of a curve may differ.
func alike(a, b image.Image) bool {
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			_, was, _, _ := a.At(x, y).RGBA()
			if _, is, _, _ := b.At(x, y).RGBA(); max(was, is)-min(was, is) > 8<<8 {
				return false
			}
		}
	}
	return true
}

func failedPictureLeavesThePage(s *scene) {
	s.only(browsertest.Chromium)
	s.barsPage()
	before := s.pageState()
	full := page.ScreenshotOptions{FullPage: true}
	s.hub.Inject(webdrivertest.Fault{Command: "GET /session/*/screenshot", NotRun: true, Status: http.StatusOK, Body: `{"value":"AAAA"}`})
	s.fails(errOf(s.ScreenshotWith(s.ctx, full)), page.ErrInvalidResult)
	s.fails(errOf(s.ScreenshotWith(s.ctx, page.ScreenshotOptions{FullPage: true, Mask: []page.Target{page.CSS("p[")}})), page.ErrInvalidSelector)

	ctx, cancel := context.WithCancel(s.ctx)
	struck := s.hub.Inject(webdrivertest.Fault{Command: "GET /session/*/screenshot", Hold: ctx.Done()})
	go func() { <-struck; cancel() }()
	s.fails(errOf(s.ScreenshotWith(ctx, full)), context.Canceled)
	if after := s.pageState(); after != before {
		s.Errorf("the page was\n%s\nand is left\n%s", before, after)
	}

	// The masks were measured in another document than the one in the picture.
	release, done := make(chan struct{}), make(chan error)
	struck = s.hub.Inject(webdrivertest.Fault{Command: "GET /session/*/screenshot", Hold: release})
	go func() {
		done <- errOf(s.ScreenshotWith(s.ctx, page.ScreenshotOptions{Mask: []page.Target{page.CSS("#price")}}))
	}()
	<-struck
	err := s.session.Refresh(s.ctx)
	close(release)
	s.fails(<-done, page.ErrDocumentChanged)
	s.ok(err)
}

// pictureBeyondTheLayout has a page wider than the screen, of which a phone shows less than its layout viewport.
func pictureBeyondTheLayout(s *scene) {
	if !testenv.All() {
		s.Skip("only a phone has such a layout, and takes 40 screens of it")
	}
	for _, direction := range []string{"ltr", "rtl"} {
		s.open(noMargin + `<meta name=viewport content="width=device-width,initial-scale=1"><html dir=` + direction + `>
			<div style="width:1500px;height:1000px;background:linear-gradient(transparent 700px,lime 0),linear-gradient(90deg,red 600px,blue 0)"></div>`)
		s.shows(page.ScreenshotOptions{Element: page.CSS("div")}, false, stripe{"red", 700}, stripe{"lime", 300})
		s.shows(page.ScreenshotOptions{FullPage: true}, true, stripe{"red", 600}, stripe{"blue", 900})
	}
}

func pictureLimits(s *scene) {
	s.only(browsertest.Chromium)
	s.open(band("red", 900_000))
	for _, bad := range []page.ScreenshotOptions{{FullPage: true, Element: page.CSS("div")}, {Mask: []page.Target{{}}}, {Mask: make([]page.Target, 33)}} {
		s.fails(errOf(s.ScreenshotWith(s.ctx, bad)), page.ErrInvalidInput)
	}
	sent := s.requests(func() {
		s.fails(errOf(s.ScreenshotWith(s.ctx, page.ScreenshotOptions{FullPage: true})), page.ErrResultTooLarge, "50 million")
	})
	if strings.Contains(fmt.Sprint(sent), "/screenshot") {
		s.Errorf("it sent %v", sent)
	}
	s.open(band("red", 50))
	if sent := s.requests(func() {
		s.ok(errOf(s.ScreenshotWith(s.ctx, page.ScreenshotOptions{Element: page.CSS("div"), Mask: []page.Target{page.Name("a")}})))
	}); len(sent) != 3 {
		s.Errorf("one screen took %v", sent)
	}
	s.open(band("red", 2000) + `<script>onscroll = () => scrollTo(0, 0)</script>`)
	s.fails(errOf(s.ScreenshotWith(s.ctx, page.ScreenshotOptions{FullPage: true})), page.ErrUnstable, "would not scroll")
}
