package mcpserver

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func fileTools() []tool {
	return []tool{
		define("downloads", readsWorld, "List the browser's downloads.", downloads),
		define("storage", destructive, "Save the page's login (cookies and storage) to a file in the working directory, or load one; then navigate. reset clears it, and the tabs.", storage),
	}
}

// fetchBytes is the largest download that is attached to a result.
const fetchBytes = 8 << 20

type downloadArguments struct {
	timed
	Wait  bool   `json:"wait" help:"For the next to finish"`
	Fetch string `json:"fetch" bytes:"2048" help:"A file_name to attach"`
}

type downloadList struct {
	*receipt
	// Directory is known once a file is complete.
	Directory string `json:"directory,omitempty"`
	// Reporting is always true, as a browser that does not report downloads fails the call.
	Reporting bool            `json:"reporting"`
	Downloads []page.Download `json:"downloads"`
	// Download is the one that was waited for.
	Download *page.Download `json:"download,omitempty"`
}

func downloads(c *call, in downloadArguments) (*mcp.CallToolResult, error) {
	out := downloadList{receipt: &c.receipt, Reporting: true}
	err := c.act(in.timed, panel.Action{Type: "downloads"}, func(ctx context.Context, b *browser.Browser) (err error) {
		if in.Wait {
			out.Download = new(page.Download)
			if *out.Download, err = b.NextDownload(ctx); err != nil {
				return err
			}
		}
		out.Downloads, err = b.Downloads(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	finished := slices.DeleteFunc(slices.Clone(out.Downloads), func(d page.Download) bool { return d.Path == "" })
	if len(finished) > 0 {
		out.Directory = filepath.Dir(filepath.Dir(finished[0].Path))
	}
	result, err := c.render(out)
	if err != nil || in.Fetch == "" {
		return result, err
	}
	slices.Reverse(finished) // Of several with one name, the newest is meant.
	i := slices.IndexFunc(finished, func(d page.Download) bool { return d.FileName == in.Fetch })
	if i < 0 {
		return nil, invalid("no finished download has that name; list them, or wait for the next")
	}
	file, err := c.attach(finished[i])
	if result.Content = append(result.Content, file); !c.isPlan {
		result.StructuredContent = nil // Several clients would pass on nothing else.
	}
	return result, err
}

func (c *call) attach(download page.Download) (mcp.Content, error) {
	if download.Bytes > fetchBytes {
		return nil, fault.Errorf(page.ErrFileTooLarge, "the file is over 8 MiB; read it at %s", download.Path)
	}
	data, err := os.ReadFile(download.Path)
	if err != nil {
		return nil, fault.Errorf(page.ErrDownloadFailed, "the file cannot be read: %w", err)
	}
	file := &mcp.ResourceContents{URI: c.host.Mask((&url.URL{Scheme: "file", Path: filepath.ToSlash(download.Path)}).String())}
	if masked := c.host.Mask(string(data)); utf8.Valid(data) && len(data) > 0 {
		file.MIMEType, file.Text = "text/plain", masked
	} else {
		file.MIMEType, file.Blob = "application/octet-stream", []byte(masked)
	}
	return &mcp.EmbeddedResource{Resource: file}, nil
}

type storageArguments struct {
	timed
	Operation string `json:"operation" required:"" enum:"save load reset"`
	Path      string `json:"path" bytes:"4096"`
}

func (in *storageArguments) check() error {
	if (in.Operation == "reset") != (in.Path == "") {
		return invalid("path is required to save or load, and reset takes none")
	}
	return nil
}

// confine checks only the folder, since a plan is checked before its earlier steps have saved the file.
func (in *storageArguments) confine(host *panel.Host) error {
	if in.Path == "" {
		return nil
	}
	dir, name := filepath.Split(in.Path)
	if !filepath.IsLocal(name) || name == "." {
		return invalid("path must name a file")
	}
	dir, err := host.ConfinePath(dir)
	in.Path = filepath.Join(dir, name)
	return err
}

type stored struct {
	*receipt
	Operation string `json:"operation"`
	Path      string `json:"path,omitempty"`
	page.StorageSummary
	// ExpiresInSeconds tells whoever resets a device whether it will last for another test.
	ExpiresInSeconds *int `json:"expires_in_seconds,omitempty"`
}

func storage(c *call, in storageArguments) (stored, error) {
	out := stored{receipt: &c.receipt, Operation: in.Operation, Path: in.Path}
	if in.Operation == "reset" {
		return reset(c, in.timed, out)
	}
	record := panel.Action{Type: "storage", Operation: in.Operation, Paths: []string{in.Path}}
	err := c.act(in.timed, record, func(ctx context.Context, b *browser.Browser) (err error) {
		if in.Operation == "save" {
			out.StorageSummary, err = c.saveStorage(ctx, b, in.Path)
			return err
		}
		saved, err := c.readStorage(in.Path)
		if err == nil {
			out.StorageSummary, err = b.LoadStorage(ctx, saved)
		}
		return err
	})
	return out, err
}

func reset(c *call, on timed, out stored) (stored, error) {
	err := c.act(on, panel.Action{Type: "storage", Operation: out.Operation}, func(ctx context.Context, b *browser.Browser) error {
		if device := b.Session(); device != nil {
			out.ExpiresInSeconds = new(int(time.Until(device.Deadline()).Seconds()))
		}
		return b.Reset(ctx)
	})
	return out, err
}

func (c *call) readStorage(path string) (*page.Storage, error) {
	path, err := c.host.ConfinePath(path)
	if err != nil {
		return nil, err
	}
	return page.ReadStorage(path)
}

func (c *call) saveStorage(ctx context.Context, b *browser.Browser, path string) (page.StorageSummary, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		if _, err := c.readStorage(path); err != nil {
			return page.StorageSummary{}, fault.Errorf(page.ErrStorageInvalid, "%s is not a saved login, so it is not replaced; choose another path", path)
		}
	}
	saved, err := b.SaveStorage(ctx)
	if err != nil {
		return page.StorageSummary{}, err
	}
	return saved.Summary(), saved.WriteFile(path)
}
