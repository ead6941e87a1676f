package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/trace"
	"github.com/horizon-browser/sdk/session/visual"
)

// A Baseline is how a step's screenshot should look; see [visual.Baseline].
// The runner compares, so a server never reads or writes the project's files.
type Baseline struct {
	// Dir is relative to the working directory. A flow's is FLOW.screenshots beside its file.
	Dir       string           `json:"dir,omitempty"`
	Name      string           `json:"name"`
	Tolerance visual.Tolerance `json:"tolerance,omitzero"`
}

func (b *Baseline) visual() visual.Baseline {
	return visual.Baseline{Dir: b.Dir, Name: b.Name, Tolerance: b.Tolerance}
}

func (p *parser) baseline(n *node, tool, label string) *Baseline {
	label += ": baseline"
	if n.isNull() || !p.object(n, label, "dir", "name", "tolerance") {
		return nil
	}
	if tolerance := n.member("tolerance"); !tolerance.isNull() && !p.object(tolerance, label+": tolerance", "pixels", "shade") {
		return nil
	}
	var b Baseline
	if tool != "browser_screenshot" {
		p.add(n, "%s is only for browser_screenshot", label)
	} else if json.Unmarshal(n.raw, &b) != nil {
		p.add(n, "%s: dir and name must be strings, and a tolerance's pixels and shade whole numbers", label)
	} else if err := b.visual().Validate(); err != nil {
		p.add(n, "%s: %v", label, err)
	}
	return &b
}

// compare calls the step's tool, which changes nothing, until its picture matches or the time is up.
func (x *run) compare(ctx context.Context, step Step, args arguments) (value *node, waiting, err error) {
	if args["mask"] == nil || string(args["mask"]) == "null" {
		args["mask"] = []byte("[]") // asks for a picture that is fit to compare
	}
	if args["timeout_millis"] == nil && string(args["full_page"]) == "true" {
		args["timeout_millis"] = []byte("60000")
	}
	baseline, start := step.Baseline.visual(), time.Now()
	baseline.Update = x.runner.UpdateScreenshots
	result, err := baseline.Match(ctx, func(ctx context.Context) (shot visual.Shot, err error) {
		if value, waiting, err = x.client.callWatching(ctx, step.Tool, args, x.tell); err != nil {
			return shot, err
		}
		shot = visual.Shot{Target: value.member("browser").text(), Orientation: value.member("orientation").text()}
		if shot.Target == "" {
			return shot, fault.Errorf(ErrServer, "the server does not say which browser took the screenshot; upgrade it")
		}
		if shot.PNG, err = os.ReadFile(value.member("path").text()); err != nil {
			return shot, fault.Errorf(ErrServer, "the server's screenshot cannot be read from here: %w", err)
		}
		return shot, nil
	})
	if result.Updated {
		x.note("wrote the baseline " + result.Path)
	}
	if errors.Is(err, visual.ErrNoBaseline) || errors.Is(err, visual.ErrDiffers) {
		err = fmt.Errorf("%w; if the page looks right, accept it with --update-screenshots, or in a Go test with HORIZON_BROWSER_UPDATE_SCREENSHOTS=1", err)
	}
	x.client.traces.fold(fmt.Sprintf("compare screenshot %q", baseline.Name), start, trace.PicturesOf(err))
	return value, waiting, err
}
