package cli

import (
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/plan"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func TestAPageCannotSteerTheTerminal(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	const steering, script = "\x1b\x7f\u009b\u202e\u2066\u200f", `String.fromCharCode(0x1b, 0x7f, 0x9b, 0x202e, 0x2066, 0x200f)`
	u := newTestUser(t)
	u.writePlan(`read evaluate "expression":"`+script+`"`, `fail evaluate "expression":"(() => { throw 'a' + `+script+` })()"`)
	stdout, stderr := u.run(1, "run", "plan.json")
	report := decodeOutput[plan.Report](t, stdout)
	table, _ := u.run(0, "jobs", "show", report.JobID)
	asJSON, _ := u.run(0, "jobs", "show", report.JobID, "--json")
	for name, text := range map[string]string{"stdout": stdout, "stderr": stderr, "jobs show": table, "--json": asJSON, "report.json": u.read(report.JobDir + "/report.json")} {
		if i := strings.IndexAny(text, steering); i >= 0 {
			t.Errorf("%s has %+.20q", name, text[i:])
		}
	}
	if got := decodeOutput[struct{ Value string }](t, string(report.Steps[1].Result)).Value; got != steering {
		t.Errorf("the value became %+q", got)
	}
}
