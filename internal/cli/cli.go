// Package cli holds the commands of the horizon-browser program. They parse
// flags and print; the work is done by the public packages.
package cli

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// stampedVersion is set by the linker in `make dist`.
var stampedVersion string

// Main runs the program on the process's standard streams and returns its exit code.
func Main(args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	ctx, stop := interruptible(context.Background())
	defer stop()
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	return a.exit(ctx, cmd, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "horizon-browser",
		Short: "Drive browsers on real phones and on this machine, from plans and agents",
		Example: `  horizon-browser run checkout.yaml
  horizon-browser run checkout.yaml --target ios_phone
  horizon-browser mcp --emulate phone
  horizon-browser "Summarize the pricing page of our shop, save to pricing.md"`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra has parsed the flags and checked the arguments by now.
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "configuration `file` (default config.yaml in $HORIZON_BROWSER_ROOT or ~/.horizon)")
	flags.BoolVar(&a.verbose, "verbose", false, "log each session's events to stderr")

	a.addPlanCommands(root)
	a.addHostCommands(root)
	a.addConfigCommands(root)
	a.addProviderCommands(root)
	a.addSessionCommands(root)
	return root
}

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
