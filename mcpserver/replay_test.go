package mcpserver_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/mcpserver/planhost"
	"github.com/horizon-browser/sdk/mcpserver/record"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func TestARecordingDeletesTheSameRowAfterAReordering(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	var rows atomic.Value
	deleted := make(chan string, 8)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			deleted <- r.FormValue("item")
		}
		fmt.Fprint(w, `<!doctype html><form method=post action=/deleted><ul>`)
		for item := range strings.FieldsSeq(rows.Load().(string)) {
			fmt.Fprintf(w, `<li>%s <button name=item value=%[1]s>Delete</button>`, item)
		}
	}))
	defer site.Close()

	rows.Store("Milk Bread Eggs")
	var recorder record.Recorder
	host := newHost(t, panel.Options{})
	agent := connect(t, host, mcpserver.Options{OnCall: recorder.Add}, nil)
	agent.call("navigate", args{"url": site.URL + "/list"})
	refs := regexp.MustCompile(`"Delete" \[ref=(\w+)`).FindAllStringSubmatch(agent.call("snapshot", args{}).text(), -1)
	agent.call("act", args{"action": "click", "ref": refs[1][1]})
	agent.call("snapshot", args{})
	agent.call("close", args{})

	rows.Store("Eggs Milk Bread")
	paths := []string{filepath.Join(t.TempDir(), "flow.yaml"), filepath.Join(t.TempDir(), "plan.json")}
	if err := errors.Join(recorder.Save(paths[0]), recorder.Save(paths[1])); err != nil {
		t.Fatal(err)
	}
	suite, err := plan.LoadSuite(paths...)
	if err != nil {
		t.Fatal(err)
	}
	runner := planhost.Runner(host, mcpserver.Options{})
	runner.Jobs.Dir = t.TempDir()
	if _, err := runner.RunSuite(t.Context(), suite, []string{""}); err != nil {
		t.Fatal(err)
	}
	if len(deleted) != 3 || <-deleted+<-deleted+<-deleted != "BreadBreadBread" {
		t.Error("the recording and its two replays did not each delete Bread once")
	}
	const steps = `
  - open: ${base}/list
  - click: {role: button, name: Delete, within: {role: listitem, has_text: Bread}}
  - expect: {url: /deleted}
`
	if text, _ := os.ReadFile(paths[0]); !strings.HasSuffix(string(text), steps) {
		t.Errorf("the flow is\n%s", text)
	}
}
