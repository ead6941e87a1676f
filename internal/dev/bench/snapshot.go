package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// serveLargePage writes a list with the number of elements that the path names, five to a row.
func serveLargePage(w http.ResponseWriter, r *http.Request) {
	elements, _ := strconv.Atoi(r.URL.Path[1:])
	fmt.Fprint(w, "<!doctype html><title>Large</title><ul>")
	for row := range elements / 5 {
		fmt.Fprintf(w, `<li><a href="#%d">Item %[1]d</a> <span>In stock</span> <b>€%[1]d</b> <button>Add %[1]d</button></li>`, row)
	}
}

func (b *bench) snapshot(ctx context.Context) error {
	site := httptest.NewServer(http.HandlerFunc(serveLargePage))
	defer site.Close()
	browser, err := launch.Start(ctx, launch.Options{Backend: launch.Chromium, Args: []string{loopbackOnly}})
	if err != nil {
		return err
	}
	defer browser.Close(ctx)
	p := page.New(page.Direct(browser.Session()), page.Options{Timeout: time.Minute})

	fmt.Print("\n| First outline of a page | Viewport | Whole page | Search of the whole page | Playwright's snapshot |\n|---|--:|--:|--:|--:|\n")
	for _, elements := range []int{1_000, 10_000, 100_000} {
		url, lastRow := fmt.Sprintf("%s/%d", site.URL, elements), fmt.Sprint("Add ", elements/5-1)
		row := fmt.Sprintf("| %d elements |", elements)
		for _, opts := range []page.OutlineOptions{{Viewport: true}, {}, {Search: lastRow}} {
			millis, err := b.timeOutline(ctx, p, url, opts)
			if err != nil {
				return err
			}
			row += fmt.Sprintf(" %.0f ms |", millis)
		}
		peer, err := b.timePlaywright(ctx, url, lastRow)
		if err != nil {
			return err
		}
		fmt.Printf("%s %.0f ms |\n", row, peer)
	}

	if _, err := p.Navigate(ctx, b.site.URL+"/todos/"); err != nil {
		return err
	}
	for _, title := range todoTitles {
		if err := p.Fill(ctx, page.Name("New todo"), title, page.Submit()); err != nil {
			return err
		}
	}
	outline, err := p.Outline(ctx, page.OutlineOptions{})
	fmt.Printf("\nThe outline of the todo app with three todos has %d bytes.\n", len(outline.Text))
	return err
}

// timeOutline returns the milliseconds of an outline of a fresh document that has been laid out.
func (b *bench) timeOutline(ctx context.Context, p *page.Page, url string, opts page.OutlineOptions) (float64, error) {
	var times []time.Duration
	for range b.runs {
		if _, err := p.Navigate(ctx, url); err != nil {
			return 0, err
		}
		if _, err := p.Evaluate(ctx, "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"); err != nil {
			return 0, err
		}
		started := time.Now()
		outline, err := p.Outline(ctx, opts)
		if err != nil {
			return 0, err
		}
		times = append(times, time.Since(started))
		if want := cmp.Or(opts.Search, "Add 0"); !strings.Contains(outline.Text, want) {
			return 0, fmt.Errorf("the outline of %s lacks %q: %.200s", url, want, outline.Text)
		}
	}
	return median(times, milliseconds), nil
}

// timePlaywright is timeOutline for Playwright, whose snapshot is always of the whole page.
func (b *bench) timePlaywright(ctx context.Context, url, lastRow string) (float64, error) {
	cmd := exec.CommandContext(ctx, "node", "internal/dev/bench/snapshot.mjs", b.chromium.Browser, loopbackOnly, url, strconv.Itoa(b.runs), lastRow)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	var times []float64
	if err == nil {
		err = json.Unmarshal(output, &times)
	}
	if err != nil {
		return 0, fmt.Errorf("the snapshot by Playwright: %w", err)
	}
	return median(times, func(millis float64) float64 { return millis }), nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
