package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/flow"
)

// A Suite is plans that do not depend on each other. Each has a name of its own.
type Suite []*Plan

// LoadSuite reads files as [Load] does, and the flows of folders in the order
// of their names. It does not look in subfolders, and leaves out a folder's file
// that another flow includes. The error lists the faults of all files.
//
// A plan without a name gets its file's, and one that shares its name gets its path added.
func LoadSuite(paths ...string) (Suite, error) {
	var files []*suiteFile
	for _, path := range paths {
		found, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if i := slices.IndexFunc(files, func(other *suiteFile) bool { return os.SameFile(other.info, f.info) }); i >= 0 {
				files[i].named = files[i].named || f.named
				continue
			}
			f.plan, f.err = Load(f.path)
			files = append(files, f)
		}
	}
	files = withoutParts(files)
	var errs []error
	uses := map[string]int{}
	for _, f := range files {
		if errs = append(errs, f.err); f.err == nil {
			f.plan.Name = cmp.Or(f.plan.Name, strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)))
			uses[f.plan.Name]++
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var suite Suite
	for _, f := range files {
		if uses[f.plan.Name] > 1 {
			f.plan.Name += " (" + f.path + ")"
		}
		suite = append(suite, f.plan)
	}
	return suite, nil
}

type suiteFile struct {
	path string
	info os.FileInfo
	// named says that the caller gave the file itself, and not its folder.
	named bool
	plan  *Plan
	err   error
}

func filesAt(path string) (files []*suiteFile, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []*suiteFile{{path: path, info: info, named: true}}, nil // Load says what is wrong
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fault.Errorf(ErrInvalid, "cannot read the folder: %w", err)
	}
	for _, entry := range entries {
		f := &suiteFile{path: filepath.Join(path, entry.Name())}
		f.info, err = os.Stat(f.path)
		if flow.HasExtension(f.path) && !strings.HasPrefix(entry.Name(), ".") && (err != nil || f.info.Mode().IsRegular()) {
			files = append(files, f)
		}
	}
	if len(files) == 0 {
		return nil, fault.Errorf(ErrInvalid, "the folder %s has no file that ends in .yaml or .yml", path)
	}
	return files, nil
}

// withoutParts leaves out the files that run as part of another. They may lack its variables.
func withoutParts(files []*suiteFile) []*suiteFile {
	var parts []os.FileInfo
	for _, f := range files {
		if f.err != nil || f.plan.flow() == nil {
			continue
		}
		for _, path := range f.plan.flow().Includes() {
			info, _ := os.Stat(path) // nil is no file's
			parts = append(parts, info)
		}
	}
	return slices.DeleteFunc(files, func(f *suiteFile) bool {
		return !f.named && slices.ContainsFunc(parts, func(part os.FileInfo) bool { return os.SameFile(part, f.info) })
	})
}

// Set is [Plan.Set] for each plan that declares the variable. It fails if none does.
func (s Suite) Set(name, value string) error {
	var declared []string
	for _, p := range s {
		if declared = append(declared, p.declared()...); slices.Contains(p.declared(), name) {
			if err := p.Set(name, value); err != nil {
				return err
			}
		}
	}
	if slices.Sort(declared); !slices.Contains(declared, name) {
		return fault.Errorf(ErrInvalid, "no plan has the variable %q%s", name, hint(name, slices.Compact(declared)))
	}
	return nil
}

// RunSuite runs the plans in order as a [Series] on each target, and on all
// targets at once. A plan that fails does not stop the others.
//
// Every plan is first checked on every target. If one is refused the summary is
// nil, and nothing has started. Otherwise the error joins those of the jobs.
func (r *Runner) RunSuite(ctx context.Context, suite Suite, targets []string) (*Summary, error) {
	for i, p := range suite {
		if slices.ContainsFunc(suite[:i], func(other *Plan) bool { return other.Name == p.Name }) {
			return nil, fault.Errorf(ErrInvalid, "two plans have the name %q; give each its own", p.Name)
		}
	}
	if err := r.vet(ctx, suite, targets); err != nil {
		return nil, err
	}
	// The last row is for the releases.
	outcomes := make([]jobOutcome, (len(suite)+1)*len(targets))
	var group sync.WaitGroup
	for column, target := range targets {
		group.Go(func() {
			series := r.Series(target)
			for row, p := range suite {
				report, err := series.Run(ctx, p)
				outcomes[row*len(targets)+column] = outcomeOf(p.Name, target, report, err)
			}
			if err := series.Close(ctx); err != nil {
				outcomes[len(suite)*len(targets)+column] = outcomeOf("(release)", target, nil, err)
			}
		})
	}
	group.Wait()
	return r.summarize(ctx, slices.DeleteFunc(outcomes, func(o jobOutcome) bool { return o.report == nil }))
}

// vet refuses what would start only to fail. Any other failure is one job's, and its report will say so.
func (r *Runner) vet(ctx context.Context, plans []*Plan, targets []string) error {
	if len(plans) == 0 || len(targets) == 0 {
		return fault.Errorf(ErrInvalid, `give at least one plan and one target, which is "" for a local browser`)
	}
	for i, target := range targets {
		if slices.Contains(targets[:i], target) {
			return fault.Errorf(ErrInvalid, "target %q is named twice", target)
		}
		var refusals []error
		for _, p := range plans {
			err := r.admit(p, target)
			if err == nil {
				if err = r.Check(ctx, p, target); !errors.Is(err, ErrInvalid) {
					continue
				}
			}
			// Flows that share an include share its faults.
			if !slices.ContainsFunc(refusals, func(other error) bool { return other.Error() == err.Error() }) {
				refusals = append(refusals, err)
			}
		}
		if refusals != nil {
			return errors.Join(refusals...)
		}
	}
	return nil
}

type jobOutcome struct {
	report *Report
	err    error
}

// outcomeOf makes up a report for a job that could not be created.
func outcomeOf(name, target string, report *Report, err error) jobOutcome {
	if report == nil {
		report = &Report{Version: formatVersion, Name: name, Target: target, Steps: []StepResult{}, Error: err.Error()}
	}
	if err != nil && name != "" {
		err = fmt.Errorf("%s on %s: %w", name, report.browserName(), err)
	} else if err != nil {
		err = fmt.Errorf("%s: %w", report.browserName(), err)
	}
	return jobOutcome{report, err}
}

func (r *Runner) summarize(ctx context.Context, outcomes []jobOutcome) (*Summary, error) {
	summary := &Summary{Version: formatVersion}
	var failures []error
	for _, o := range outcomes {
		if summary.Jobs, failures = append(summary.Jobs, o.report), append(failures, o.err); o.report.OK {
			summary.Passed++
		}
	}
	summary.Failed = len(outcomes) - summary.Passed
	summary.OK, summary.HTMLReport = summary.Failed == 0, r.Jobs.saveSuite(ctx, summary.Jobs)
	return summary, errors.Join(failures...)
}
