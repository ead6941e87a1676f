package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// hubLatency is what a script call costs on a cloud phone.
const hubLatency = 200 * time.Millisecond

// A journeyClient makes the journey in a session of its own. It calls mark with ""
// when the session is ready; with the result's text before the listing, if it can
// stop there; and with the listing, as `role "name"` entries, before it ends the session.
type journeyClient struct {
	name string
	run  func(ctx context.Context, mark func(string)) error
}

// A cost is what has passed through the hub since a starting point.
type cost struct {
	requests, uploaded, downloaded int
	elapsed                        time.Duration
}

type journeyCost struct{ whole, withoutListing cost }

func (b *bench) journey(ctx context.Context) error {
	driver, err := launch.StartDriver(ctx, launch.Options{Backend: launch.Chromium, Args: []string{loopbackOnly}})
	if err != nil {
		return err
	}
	defer driver.Close()
	hub := webdrivertest.NewHub(webdrivertest.Options{
		Upstream: driver.URL, UpstreamCapabilities: driver.Capabilities, Latency: hubLatency, PlainHTTP: true,
	})
	defer hub.Close()

	on := platform{hub, "linux", "chrome"}
	clients := []journeyClient{
		b.ours("horizon-browser", on, inBrowser(oneRun)), b.ours("horizon-browser", on, inBrowser(runThenList)),
		b.peerJourney("selenium-webdriver", hub.URL), b.peerJourney("webdriverio", hub.URL),
	}
	costs := make([][]journeyCost, len(clients))
	// Taking turns spreads any drift of the machine over all clients.
	for range b.runs {
		for i, client := range clients {
			c, err := b.measureJourney(ctx, hub, client)
			if err != nil {
				return fmt.Errorf("%s: %w", client.name, err)
			}
			costs[i] = append(costs[i], c)
		}
	}
	printJourney("The whole journey", slices.Concat(clients[:1], clients[2:]), slices.Concat(costs[:1], costs[2:]), func(c journeyCost) cost { return c.whole })
	printJourney("Without the listing", clients[1:], costs[1:], func(c journeyCost) cost { return c.withoutListing })
	return nil
}

func printJourney(title string, clients []journeyClient, costs [][]journeyCost, part func(journeyCost) cost) {
	fmt.Printf("\n| %s, %v a request | Requests | Uploaded | Downloaded | Time | Against ours |\n|---|--:|--:|--:|--:|--:|\n", title, hubLatency)
	seconds := func(c journeyCost) float64 { return part(c).elapsed.Seconds() }
	for i, client := range clients {
		fmt.Printf("| %s | %d | %.1f KB | %.1f KB | %.2f s | %.2f× |\n", client.name,
			median(costs[i], func(c journeyCost) int { return part(c).requests }),
			median(costs[i], func(c journeyCost) float64 { return float64(part(c).uploaded) / 1000 }),
			median(costs[i], func(c journeyCost) float64 { return float64(part(c).downloaded) / 1000 }),
			median(costs[i], seconds), median(costs[i], seconds)/median(costs[0], seconds))
	}
}

var listedControl = regexp.MustCompile(`(textbox|combobox|checkbox|button|link) "\w+"`)

// measureJourney gives no figure for a journey that did not do its job.
func (b *bench) measureJourney(ctx context.Context, hub *webdrivertest.Hub, client journeyClient) (journeyCost, error) {
	var (
		costs   []cost
		texts   []string
		first   int
		started time.Time
	)
	charges := b.site.Charges()
	err := client.run(ctx, func(text string) {
		log := hub.Requests()
		if texts == nil {
			first, started = len(log), time.Now()
		}
		c := cost{requests: len(log) - first, elapsed: time.Since(started)}
		for _, request := range log[first:] {
			c.uploaded += len(request.Body)
			c.downloaded += request.ReplyBytes
		}
		costs, texts = append(costs, c), append(texts, text)
	})
	switch {
	case err != nil:
		return journeyCost{}, err
	case len(texts) < 2 || !strings.Contains(texts[1], fixture.JourneyResult) || len(listedControl.FindAllString(texts[len(texts)-1], -1)) < 20:
		return journeyCost{}, fmt.Errorf("the journey read %q", texts)
	case b.site.Charges() != charges+1:
		return journeyCost{}, fmt.Errorf("the frame's button was pressed %d times", b.site.Charges()-charges)
	}
	return journeyCost{whole: costs[len(costs)-1], withoutListing: costs[1]}, nil
}

// peerJourney runs journey.mjs, which prints a line for each mark and waits for one in return.
func (b *bench) peerJourney(name, hubURL string) journeyClient {
	return journeyClient{name, func(ctx context.Context, mark func(string)) error {
		cmd := exec.CommandContext(ctx, "node", "internal/dev/bench/journey.mjs", name, hubURL, b.site.URL+"/journey/")
		cmd.Env, cmd.Stderr = append(os.Environ(), "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1"), os.Stderr
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			return err
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			mark(strings.TrimSpace(lines.Text()))
			fmt.Fprintln(stdin)
		}
		return cmd.Wait()
	}}
}
