package page

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/webdriver"
)

func TestNormalizeURL(t *testing.T) {
	for address, want := range map[string]string{
		" shop.test/a b?q=%\n": "https://shop.test/a b?q=%", "localhost:8080": "https://localhost:8080", "//shop.test": "https://shop.test",
		"HTTP://[::1]:80/#x": "http://[::1]:80/#x", "about:blank": "about:blank", "data:text/html,<p>": "data:text/html,<p>",
		"": "", "not a url": "", "https://": "", "shop.test:port": "", " JavaScript:alert(1)": "", "java\nscript:alert(1)": "",
		"javascript://%0aalert(1)": "", "\x01javascript:alert(1)": "", "shop.test/" + strings.Repeat("a", maxURL): "",
	} {
		if got, err := NormalizeURL(address); got != want || errors.Is(err, ErrInvalidInput) != (want == "") {
			t.Errorf("NormalizeURL(%.40q) = %q, %v; want %q", address, got, err, want)
		}
	}
}

// countingDriver runs nothing.
type countingDriver struct{ did, observed int }

var errNotRun = errors.New("not run")

func (d *countingDriver) Do(context.Context, func(context.Context, *webdriver.Session) error) error {
	d.did++
	return errNotRun
}

func (d *countingDriver) Observe(context.Context, func(context.Context, *webdriver.Session) error) error {
	d.observed++
	return errNotRun
}

func second[T any](_ T, err error) error { return err }

func TestBadInputSendsNothing(t *testing.T) {
	driver, ctx, field := &countingDriver{}, t.Context(), CSS("input")
	p := New(driver, Options{})
	for i, err := range []error{
		p.Click(ctx, Target{}), p.Click(ctx, Target{Ref: "a1", Selector: "a"}), p.Click(ctx, Ref("a1").In("iframe")), p.Click(ctx, CSS(" ")),
		p.Click(ctx, CSS(strings.Repeat("a", maxSelector+1))), p.Click(ctx, field, Times(4)),
		p.Fill(ctx, field, strings.Repeat("a", maxText+1)), p.Fill(ctx, field, "\xff"), p.FillForm(ctx), p.FillForm(ctx, Field{Target: field, Value: "a"}, Field{}),
		p.Fill(ctx, field, "secret", Secret("")), p.Fill(ctx, field, "secret", Secret("shop.test")), p.Fill(ctx, field, "a\nb", Secret("https://shop.test")),
		p.Press(ctx, field, "Enterr", 1), p.Press(ctx, field, "Shift+", 1), p.Press(ctx, field, "Enter", 0), p.Type(ctx, "a\tb"),
		second(p.Scroll(ctx, Target{}, math.NaN(), 0)), second(p.Swipe(ctx, Target{}, "sideways")),
		second(p.Wait(ctx, Target{})), second(p.Wait(ctx, field, WaitState("gone"))), second(p.Evaluate(ctx, " ; ")),
		second(p.Outline(ctx, OutlineOptions{MaxBytes: 10})), second(p.Snapshot(ctx, -1)), second(p.Navigate(ctx, "shop.test", "idle")),
		second(p.Resize(ctx, Size{100, 500})), second(p.Rotate(ctx, "upright")), second(p.SetFiles(ctx, field, "testdata/none")),
	} {
		if !errors.Is(err, ErrInvalidInput) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	if *driver != (countingDriver{}) {
		t.Errorf("the driver was used: %+v", *driver)
	}
}

func TestWatchingIsNoActivity(t *testing.T) {
	driver := &countingDriver{}
	_, err := New(driver, Options{}).LiveFrame(t.Context())
	if !errors.Is(err, errNotRun) || *driver != (countingDriver{observed: 1}) {
		t.Errorf("LiveFrame: %v, with %+v", err, *driver)
	}
}

func TestParseChord(t *testing.T) {
	for text, want := range map[string]string{
		"enter": webdriver.KeyEnter, "+": "+", "Control++": webdriver.KeyControl + "+", "ctrl+Shift+A": webdriver.KeyControl + webdriver.KeyShift + "A", "é": "é",
	} {
		if c, err := parseChord(text); err != nil || strings.Join(c.modifiers, "")+c.key != want {
			t.Errorf("parseChord(%q) = %q, %v", text, c, err)
		}
	}
}

func TestMasksMayOnlyAddSeparators(t *testing.T) {
	for _, c := range []struct {
		text, held string
		want       bool
	}{
		{"5551234567", "(555) 123-4567", true}, {"1234", "$1,234", true}, {"1225", "12 / 25", true}, {"", "(___) ___", true},
		{"1234", "1243", false}, {"1234", "123", false}, {"1234", "12345", false}, {"12-34", "1234", false}, {"abc", "ABC", false},
	} {
		if got := onlyPunctuationAdded(c.text, c.held); got != c.want {
			t.Errorf("%q held as %q: %t", c.text, c.held, got)
		}
	}
}

func TestPagingShowsEachLineOnceWithinTheCap(t *testing.T) {
	testenv.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		var l outlines
		for i, name := range rapid.SliceOfN(rapid.StringN(0, 700, -1), 1, 30).Draw(t, "names") {
			l.paged = pageLine{Depth: i * i, Role: "link", Name: name, Ref: fmt.Sprint("a", i+1)}.appendTo(l.paged)
		}
		maxBytes := rapid.IntRange(minOutlineBytes, 3000).Draw(t, "maxBytes")
		for from := 0; from < len(l.paged); {
			outline := l.page(from, maxBytes)
			shown := len(l.paged) - from - outline.OmittedLines
			printed := strings.Split(outline.Text, "\n")
			if len(outline.Text) > maxBytes || !utf8.ValidString(outline.Text) || shown < 1 || len(printed) != shown+min(outline.OmittedLines, 1) {
				t.Fatalf("from line %d: %+v", from, outline)
			}
			for i, want := range l.paged[from : from+shown] {
				if want.ref != "" && !strings.HasSuffix(printed[i], "[ref="+want.ref+"]") {
					t.Fatalf("%q lost the ref %s", printed[i], want.ref)
				}
			}
			from += shown
		}
	})
}

func TestFindOriginInAWideGamutPicture(t *testing.T) {
	picture, origin := image.NewRGBA(image.Rect(0, 0, 600, 900)), image.Pt(0, 177)
	if _, found := findOrigin(picture, 3); found {
		t.Error("found a marker in a blank picture")
	}
	paint := func(left int, c color.RGBA) {
		draw.Draw(picture, image.Rect(left, 120, left+48, 168).Add(origin), image.NewUniform(c), image.Point{}, draw.Src)
	}
	paint(120, color.RGBA{234, 51, 247, 255}) // sRGB's magenta and green in Display P3
	paint(168, color.RGBA{117, 251, 76, 255})
	if got, found := findOrigin(picture, 3); !found || got != origin {
		t.Errorf("findOrigin = %v, %t", got, found)
	}
}
