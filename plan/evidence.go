package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
	"github.com/horizon-browser/sdk/session/trace"
)

// maxEvidenceOutline keeps the report, which is printed, small. The page has the whole outline.
const maxEvidenceOutline = 8000

// collectEvidence keeps what it can of the page on which a step failed.
func (x *run) collectEvidence(actions, files context.Context, panelID string) {
	ctx, cancel := context.WithTimeout(actions, evidenceTimeout)
	defer cancel()
	if panelID == "" && x.panels.unnamed {
		panelID = x.askForPanel(ctx)
	}
	if panelID == "" {
		return
	}
	var evidence Evidence
	if x.trace.Scene == nil {
		x.trace.Scene, evidence.URL = x.askForScene(ctx, panelID)
	} else { // The scene's address lacks its query. This costs no request to the browser.
		described, _ := x.client.call(ctx, "browser_panel", arguments{"panel_id": quote(panelID)})
		evidence.URL = described.member("url").text()
	}
	scene := x.trace.Scene
	if evidence.Outline = scene.Outline; len(scene.Outline) > maxEvidenceOutline {
		evidence.Outline = scene.Outline[:strings.LastIndex(scene.Outline[:maxEvidenceOutline], "\n")+1] + "… the rest is in " + htmlFile
	}
	if scene.Screenshot != nil && x.job.write(files, screenshotFile, scene.Screenshot.Data) == nil {
		evidence.Screenshot = filepath.Join(x.job.dir, screenshotFile)
	}
	if evidence != (Evidence{}) {
		x.report.Evidence = &evidence
	}
}

// askForScene is for a failure that came without one, such as a picture that differs. From a server
// that keeps no trace, as Horizon and a host of the first release do not, it puts one together.
func (x *run) askForScene(ctx context.Context, panelID string) (scene *trace.Scene, url string) {
	scene = &trace.Scene{}
	if x.client.takes("browser_snapshot", "format") {
		x.client.traces = traceLine{request: toolspec.TraceRequest{Options: trace.Options{Values: x.runner.Trace.Values}, Scene: true}}
		snapshot, _, _ := x.client.callWatching(ctx, "browser_snapshot", arguments{"panel_id": quote(panelID), "format": quote("outline")}, x.tell)
		sent := x.client.traces.part
		if x.client.traces = (traceLine{request: toolspec.TraceRequest{Options: x.runner.Trace}}); sent.Scene != nil {
			for _, step := range sent.Steps {
				sent.Scene.Problems = slices.Concat(step.Problems, sent.Scene.Problems)
			}
			return sent.Scene, snapshot.member("url").text()
		}
		if url, scene.Outline = snapshot.member("url").text(), snapshot.member("outline").text(); url != "" {
			scene.URL = redact.URL(url)
		}
	}
	if x.client.tools["browser_screenshot"] != nil {
		shot, _ := x.client.call(ctx, "browser_screenshot", arguments{"panel_id": quote(panelID)})
		if png, err := os.ReadFile(shot.member("path").text()); err == nil {
			scene.Screenshot = &trace.Picture{Data: png}
		}
	}
	return scene, url
}
