package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session"
)

func (a *app) addSessionCommands(root *cobra.Command) {
	root.PersistentFlags().StringVar(&a.quotaURL, "quota", "", "share session slots with other machines through this redis:// `URL` (default $"+quotaVariable+")")
	group := &cobra.Command{
		Use:   "allocations",
		Short: "See and release the devices that this machine holds",
		Example: `  horizon-browser allocations list
  horizon-browser allocations release --orphans`,
		// Without these, a misspelt clean-up step would print help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(a.listAllocationsCommand(), a.reconcileCommand(), a.releaseCommand(), a.forgetCommand())
	root.AddCommand(group)
}

// An allocationsAction returns the allocations to print, also with an error.
type allocationsAction func(ctx context.Context, manager *session.Manager, references []string) ([]session.Allocation, error)

func (a *app) listAllocationsCommand() *cobra.Command {
	var fleet bool
	cmd := a.printingAllocations(&cobra.Command{
		Use:     "list",
		Short:   "List the allocations that are in use or unresolved, without contacting a provider",
		Example: "  horizon-browser allocations list --json\n  horizon-browser allocations list --fleet --quota redis://quota.internal",
		Args: func(cmd *cobra.Command, args []string) error {
			if fleet && a.sharedQuotaURL() == "" {
				return fault.Errorf(errUsage, "--fleet needs --quota or %s", quotaVariable)
			}
			return cobra.NoArgs(cmd, args)
		},
	}, func(ctx context.Context, manager *session.Manager, _ []string) ([]session.Allocation, error) {
		own, err := manager.Allocations()
		if err != nil || !fleet {
			return own, err
		}
		others, err := manager.OtherLeases(ctx)
		return append(own, others...), err
	})
	cmd.Flags().BoolVar(&fleet, "fleet", false, "also list the slots that other machines have in the shared quota")
	return cmd
}

func (a *app) reconcileCommand() *cobra.Command {
	return a.printingAllocations(&cobra.Command{
		Use:   "reconcile [REFERENCE...]",
		Short: "Ask the provider whether sessions have ended, and free their slots if so",
		Long: `Ask the provider whether sessions have ended, and free their slots if so. Without
a reference, ask about every allocation whose process is gone. A session whose id
was lost is looked up by name and released. The exit code is 1 if one stays unresolved.`,
		Example: `  horizon-browser allocations reconcile
  horizon-browser allocations reconcile k3vq7mzt2xw5ab4c`,
	}, reconcileAllocations)
}

func reconcileAllocations(ctx context.Context, manager *session.Manager, references []string) ([]session.Allocation, error) {
	if len(references) == 0 {
		all, err := manager.Allocations()
		if err != nil {
			return nil, err
		}
		for _, allocation := range all {
			if allocation.Orphaned {
				references = append(references, allocation.Reference)
			}
		}
	}
	results, err := eachAllocation(ctx, references, manager.Reconcile)
	if err == nil && slices.ContainsFunc(results, func(result session.Allocation) bool {
		return result.Status != session.StatusReleased && result.Status != session.StatusInUse
	}) {
		err = &exitError{code: exitFailure}
	}
	return results, err
}

func (a *app) releaseCommand() *cobra.Command {
	var orphans bool
	cmd := a.printingAllocations(&cobra.Command{
		Use:   "release {REFERENCE... | --orphans}",
		Short: "End sessions whose process is gone",
		Long: `End sessions whose process is gone. Those of a running process are never touched.
The exit code is 1 if a device may still be held.`,
		Example: `  horizon-browser allocations release k3vq7mzt2xw5ab4c
  horizon-browser allocations release --orphans`,
		Args: func(_ *cobra.Command, references []string) error {
			if orphans == (len(references) > 0) {
				return fault.Errorf(errUsage, "give either references or --orphans")
			}
			return nil
		},
	}, func(ctx context.Context, manager *session.Manager, references []string) ([]session.Allocation, error) {
		if orphans {
			return manager.ReleaseOrphans(ctx)
		}
		return eachAllocation(ctx, references, manager.Release)
	})
	cmd.Flags().BoolVar(&orphans, "orphans", false, "release every allocation whose process is gone")
	return cmd
}

func (a *app) forgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget REFERENCE...",
		Short: "Drop allocations that can never be resolved, and free their slots",
		Long: `Drop allocations that can never be resolved, and free their slots. Nothing is sent to
the provider, so first check on its dashboard that each session, whose name contains
the reference, has ended. With a shared quota, this also frees the slot of a machine
that has gone.`,
		Example: "  horizon-browser allocations forget k3vq7mzt2xw5ab4c p6hd2wq4ny7rc3em",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, references []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			_, err = eachAllocation(cmd.Context(), references, func(ctx context.Context, reference string) (session.Allocation, error) {
				err := manager.Forget(ctx, reference)
				if err == nil {
					fmt.Fprintf(a.stderr, "Forgot %s. If its session is still running, only the provider will end it.\n", reference)
				}
				return session.Allocation{}, err
			})
			return errors.Join(err, manager.Close(cmd.Context()))
		},
	}
}

// eachAllocation goes on after a failure, so that one bad reference keeps no device running.
func eachAllocation(ctx context.Context, references []string, act func(context.Context, string) (session.Allocation, error)) (results []session.Allocation, err error) {
	for _, reference := range references {
		result, failure := act(ctx, reference)
		if result.Reference != "" {
			results = append(results, result)
		} else if failure != nil {
			failure = fmt.Errorf("%.64q: %w", reference, failure)
		}
		err = errors.Join(err, failure)
	}
	return results, err
}

// printingAllocations makes cmd run action and print its allocations.
func (a *app) printingAllocations(cmd *cobra.Command, action allocationsAction) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, references []string) error {
		manager, err := a.manager()
		if err != nil {
			return err
		}
		allocations, err := action(cmd.Context(), manager, references)
		err = errors.Join(err, manager.Close(cmd.Context()))
		switch {
		case *asJSON:
			return errors.Join(err, printJSON(a.stdout, append([]session.Allocation{}, allocations...)))
		case len(allocations) > 0:
			return errors.Join(err, printTable(a.stdout, allocationTable(allocations)))
		case err == nil:
			fmt.Fprintf(a.stderr, "No allocation to %s.\n", cmd.Name())
		}
		return err
	}
	return cmd
}

func allocationTable(allocations []session.Allocation) [][]string {
	rows := [][]string{{"REFERENCE", "PROVIDER", "TARGET", "PROCESS", "AGE", "STATUS", "NOTE"}}
	for _, allocation := range allocations {
		process, age := "running", ""
		if allocation.Orphaned {
			process = "gone"
		} else if allocation.Status == session.StatusElsewhere {
			process = "unknown"
		}
		if !allocation.Created.IsZero() {
			age = time.Since(allocation.Created).Round(time.Second).String()
		}
		rows = append(rows, []string{allocation.Reference, allocation.Provider, allocation.Target, process, age, string(allocation.Status), allocation.Message})
	}
	return rows
}
