package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

// A way is one of ours to make the journey. It marks as a journeyClient does.
type way func(ctx context.Context, opts browser.Options, site *fixture.Server, mark func(string)) error

// ours gives w a root of its own, and a target of that platform on the hub.
func (b *bench) ours(name string, on platform, w way) journeyClient {
	return journeyClient{name, func(ctx context.Context, mark func(string)) error {
		root, err := os.MkdirTemp("", "horizon-browser-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(root)
		config := hubconfig.For(on.hub, 1)
		target := config.Targets[hubconfig.Target]
		target.PlatformName, target.BrowserName = on.system, on.browser
		config.Targets[hubconfig.Target] = target
		return w(ctx, browser.Options{Root: root, Config: config, TLS: on.hub.TLSConfig()}, b.site, mark)
	}}
}

func journeySteps(site *fixture.Server) []page.Step {
	return []page.Step{
		page.Navigate(site.URL + "/journey/"),
		page.Fill(page.CSS("#name"), "Ada Lovelace"),
		page.Fill(page.CSS("#email"), "ada@example.test"),
		page.Fill(page.CSS("#city"), "Oslo"),
		page.Select(page.CSS("#country"), "Norway"),
		page.Check(page.CSS("#terms")),
		page.Click(page.CSS("#submit")),
		page.Wait(page.CSS("#result"), page.HasText(fixture.JourneyResult)),
		page.Click(page.CSS("#pay").In("#payment")),
	}
}

// inBrowser is the way of a Go program.
func inBrowser(do func(context.Context, *browser.Browser, []page.Step, func(string)) error) way {
	return func(ctx context.Context, opts browser.Options, site *fixture.Server, mark func(string)) error {
		b, err := browser.Open(ctx, hubconfig.Target, opts)
		if err != nil {
			return err
		}
		return errors.Join(do(ctx, b, journeySteps(site), mark), b.Close(ctx))
	}
}

func oneRun(ctx context.Context, b *browser.Browser, steps []page.Step, mark func(string)) error {
	var outline page.Outline
	mark("")
	err := b.Run(ctx, append(steps, page.ReadOutline(page.OutlineOptions{}, &outline))...)
	mark(outline.Text)
	return err
}

// runThenList is for the table without the listing, which in oneRun shares the last request.
func runThenList(ctx context.Context, b *browser.Browser, steps []page.Step, mark func(string)) error {
	mark("")
	if err := b.Run(ctx, steps...); err != nil {
		return err
	}
	mark(fixture.JourneyResult) // The wait has seen it.
	outline, err := b.Outline(ctx, page.OutlineOptions{})
	mark(outline.Text)
	return err
}

func oneByOne(ctx context.Context, b *browser.Browser, steps []page.Step, mark func(string)) error {
	mark("")
	for _, step := range steps {
		if err := b.Run(ctx, step); err != nil {
			return err
		}
	}
	outline, err := b.Outline(ctx, page.OutlineOptions{})
	mark(outline.Text)
	return err
}

// resetAfter measures what a pool does between two tests.
func resetAfter(ctx context.Context, b *browser.Browser, steps []page.Step, mark func(string)) error {
	var outline page.Outline
	if err := b.Run(ctx, append(steps, page.ReadOutline(page.OutlineOptions{}, &outline))...); err != nil {
		return err
	}
	mark("")
	err := b.Reset(ctx)
	mark(outline.Text)
	return err
}

func asBatch(ctx context.Context, opts browser.Options, site *fixture.Server, mark func(string)) error {
	host, err := panel.NewHost(panel.Options{Browser: opts})
	if err != nil {
		return err
	}
	defer host.Close()
	ours, theirs := mcp.NewInMemoryTransports()
	go func() { _ = mcpserver.Serve(ctx, host, theirs, mcpserver.Options{}) }() // the client reports what went wrong
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil).Connect(ctx, ours, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, err := callText(ctx, session, toolCall{"browser_create", map[string]any{"target": hubconfig.Target}}); err != nil {
		return err
	}
	mark("")
	text, err := callText(ctx, session, toolCall{"browser_batch", map[string]any{"steps": site.JourneySteps(), "observe": true}})
	var result struct{ Changes string }
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	mark(result.Changes)
	return err
}

func asPlan(ctx context.Context, opts browser.Options, site *fixture.Server, mark func(string)) error {
	journey, err := plan.Read(site.JourneyPlan())
	if err != nil {
		return err
	}
	host, err := panel.NewHost(panel.Options{Browser: opts})
	if err != nil {
		return err
	}
	defer host.Close()
	runner := planhost.Runner(host, mcpserver.Options{})
	runner.Jobs.Dir = opts.Root + "/jobs"
	runner.OnEvent = func(event plan.Event) {
		switch event.Number {
		case 1:
			mark("")
		case event.Total:
			var listing page.Outline
			_ = json.Unmarshal(event.Step.Result, &listing) // an empty listing fails the measurement
			mark(listing.Text)
		}
	}
	if _, err = runner.Run(ctx, journey, hubconfig.Target); err != nil {
		return fmt.Errorf("the plan: %w", err)
	}
	return nil
}
