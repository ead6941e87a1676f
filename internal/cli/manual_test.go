package cli

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/manual"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

var (
	commandLine = regexp.MustCompile(`(?m)(?:^ *|\$ |\| |run: |-- )horizon-browser ((?:"[^"]*"|[^#|<>&\n])*)`)
	word        = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// checkCommandLines fails for each call of the program in text that it would refuse as usage. It returns how many there are.
func checkCommandLines(t *testing.T, where, text string) int {
	lines := commandLine.FindAllStringSubmatch(strings.NewReplacer("\\\n", " ", "[", "", "]", "").Replace(text), -1)
	for _, line := range lines {
		root := (&app{stdout: io.Discard, stderr: io.Discard}).rootCommand()
		cmd, args, err := root.Find(word.FindAllString(line[1], -1))
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("%s: horizon-browser %s: %v", where, line[1], err)
		}
	}
	return len(lines)
}

func TestTheManualsCommandsParse(t *testing.T) {
	checked := 0
	for _, sample := range manual.Samples(t, "sh|console|yaml", "horizon-browser ") {
		checked += checkCommandLines(t, sample.Page, sample.Text)
	}
	if checked < 20 {
		t.Errorf("found only %d commands", checked)
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if checkCommandLines(t, cmd.CommandPath(), cmd.Example) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(new(app).rootCommand())
}

func TestTheManualsPlansRun(t *testing.T) {
	browsertest.Require(t, launch.Chromium)
	shop := fixture.Start()
	defer shop.Close()
	for _, sample := range manual.Samples(t, "json", `"steps"`) {
		u := newTestUser(t)
		u.write("plan.json", sample.Text)
		u.run(0, "run", "plan.json", "--var", "url="+shop.URL+"/shop/")
	}
}
