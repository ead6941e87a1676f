package page

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/session/page/internal/outline"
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
			l.paged = outline.Node{Depth: i * i, Role: "link", Name: name, Ref: fmt.Sprint("a", i+1)}.AppendTo(l.paged)
		}
		maxBytes := rapid.IntRange(minOutlineBytes, 3000).Draw(t, "maxBytes")
		for from := 0; from < len(l.paged); {
			got := l.page(from, maxBytes)
			shown := len(l.paged) - from - got.OmittedLines
			printed := strings.Split(got.Text, "\n")
			if len(got.Text) > maxBytes || !utf8.ValidString(got.Text) || shown < 1 || len(printed) != shown+min(got.OmittedLines, 1) {
				t.Fatalf("from line %d: %+v", from, got)
			}
			for i, want := range l.paged[from : from+shown] {
				whole, _ := outline.Render([]outline.Line{want}, 1<<20, nil)
				if ref := regexp.MustCompile(`\[ref=\w+\]$`).FindString(whole); !strings.HasSuffix(printed[i], ref) {
					t.Fatalf("%q lost %s", printed[i], ref)
				}
			}
			from += shown
		}
	})
}
