package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/termtext"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
)

// app is what all commands share: the standard streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	configFile string
	quotaURL   string
	verbose    bool
	// adapters replace ours, in tests.
	adapters []remote.Adapter

	// started is false while an error can only be one of usage.
	started bool
}

// configPath returns the file that --config names, or the default one.
func (a *app) configPath() (string, error) {
	if a.configFile != "" {
		return a.configFile, nil
	}
	root, err := privatefile.Root("")
	return filepath.Join(root, "config.yaml"), err
}

// browserOptions returns what the global flags say of sessions.
func (a *app) browserOptions() (browser.Options, error) {
	leaser, err := a.leaser()
	return browser.Options{ConfigFile: a.configFile, Adapters: a.adapters, Leaser: leaser, Logger: a.logger()}, err
}

// manager returns an owner of sessions, which the caller must close.
func (a *app) manager() (*session.Manager, error) {
	opts, err := a.browserOptions()
	if err != nil {
		return nil, err
	}
	return browser.NewManager(opts)
}

func (a *app) logger() *slog.Logger {
	level := slog.LevelWarn
	if a.verbose {
		level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
}

func printJSON[T any](w io.Writer, value T) error {
	return encodeJSON(w, value, "  ")
}

// encodeJSON writes once, and escapes what could steer a terminal.
func encodeJSON[T any](w io.Writer, value T, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(termtext.JSON(text.Bytes()))
	return err
}

// printTable aligns rows, the first of which is the heading.
func printTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable keeps text from a page or a provider from steering the terminal.
func printable(text string) string { return termtext.Line(text) }
