package mcpserver

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/session/page"
)

func captureTools() []tool {
	return []tool{
		define("network", adds, "recent lists the latest requests, and needs no capture. start one before you navigate, "+
			"read it with browser_network_watch, save it with har.", network),
		define("network_watch", readsWorld, "Read a capture's records after a cursor, waiting for the first.", watchNetwork),
		define("console", readsWorld, "Read console messages and errors.", console),
	}
}

type networkArguments struct {
	timed
	Operation  string `json:"operation" required:"" enum:"start status stop recent har"`
	OnlyFailed bool   `json:"only_failed"`
	captureArguments
}

type captureArguments struct {
	IncludeHTTP       bool     `json:"include_http"`
	IncludeHTTPBodies bool     `json:"include_http_bodies"`
	IncludeWebSocket  bool     `json:"include_websocket" default:"true"`
	IncludeSent       bool     `json:"include_sent" default:"true"`
	IncludeReceived   bool     `json:"include_received" default:"true"`
	URLPatterns       []string `json:"url_patterns" range:"0 32" bytes:"8192" help:"Substrings"`
	MaxPayloadBytes   int      `json:"max_payload_bytes" range:"1 1048576"`
	MaxFileBytes      int      `json:"max_file_bytes" range:"1 1073741824"`
}

func (in captureArguments) options() page.CaptureOptions {
	return page.CaptureOptions{
		IncludeHTTP: in.IncludeHTTP, IncludeHTTPBodies: in.IncludeHTTPBodies,
		ExcludeWebSocket: !in.IncludeWebSocket, ExcludeSent: !in.IncludeSent, ExcludeReceived: !in.IncludeReceived,
		URLPatterns: append([]string(nil), in.URLPatterns...), MaxPayloadBytes: in.MaxPayloadBytes, MaxFileBytes: int64(in.MaxFileBytes),
	}
}

func (in *networkArguments) check() error {
	options := in.options()
	if in.Operation == "recent" {
		options.URLPatterns = nil
	}
	switch {
	case in.Operation != "recent" && in.OnlyFailed:
		return invalid("only_failed is for recent")
	case in.Operation != "start" && !reflect.ValueOf(options).IsZero():
		return invalid("%s takes no capture options", in.Operation)
	case in.IncludeHTTPBodies && !in.IncludeHTTP:
		return invalid("include_http_bodies needs include_http")
	}
	return nil
}

// networkResult has either a capture's status or the recent requests.
type networkResult struct {
	*receipt
	*page.CaptureStatus
	NextStep string         `json:"next_step,omitempty"`
	HARPath  string         `json:"har_path,omitempty"`
	Requests []page.Request `json:"requests,omitzero"`
}

func network(c *call, in networkArguments) (networkResult, error) {
	out := networkResult{receipt: &c.receipt}
	action := panel.Action{Type: "network", Operation: in.Operation, URLFilterCount: len(in.URLPatterns)}
	err := c.act(in.timed, action, func(ctx context.Context, b *browser.Browser) (err error) {
		var status page.CaptureStatus
		switch in.Operation {
		case "recent":
			out.Requests, err = b.RecentRequests(ctx, page.RequestOptions{MaxRequests: cmp.Or(c.pageSize(0), 100), OnlyFailed: in.OnlyFailed, URLPatterns: in.URLPatterns})
			return err
		case "har":
			out.HARPath, err = b.ExportHAR(ctx)
			return err
		case "start":
			status, err = b.StartCapture(ctx, in.options())
		case "stop":
			status, err = b.StopCapture(ctx)
		default:
			status, err = b.CaptureStatus(ctx)
		}
		out.CaptureStatus, out.NextStep = &status, "Read the records with browser_network_watch, or from the file at path."
		return err
	})
	slices.Reverse(out.Requests) // It is the oldest that go.
	fit(c, &out.Requests)
	slices.Reverse(out.Requests)
	return out, err
}

type watchArguments struct {
	timed
	CaptureID       string   `json:"capture_id" bytes:"128"`
	AfterSequence   int      `json:"after_sequence" help:"The last next_sequence"`
	WaitMillis      int      `json:"wait_millis" default:"60000" clamp:"1 60000"`
	MaxRecords      int      `json:"max_records" clamp:"1 250"`
	URLPatterns     []string `json:"url_patterns" range:"0 32" bytes:"8192"`
	EventKinds      []string `json:"event_kinds" range:"0 32" bytes:"64" help:"Such as http_response or websocket_frame_received"`
	IncludePayload  bool     `json:"include_payload"`
	MaxPayloadBytes int      `json:"max_payload_bytes" clamp:"1 65536"`
}

type watched struct {
	*receipt
	page.CaptureBatch
}

func watchNetwork(c *call, in watchArguments) (watched, error) {
	out := watched{receipt: &c.receipt}
	in.TimeoutMillis += in.WaitMillis
	action := panel.Action{Type: "network_watch", URLFilterCount: len(in.URLPatterns)}
	err := c.start((*panel.Panel).StartWatch, in.timed, action, func(ctx context.Context, b *browser.Browser) (err error) {
		out.CaptureBatch, err = b.WatchCapture(ctx, page.WatchOptions{
			CaptureID: in.CaptureID, AfterSequence: uint64(in.AfterSequence), MaxRecords: c.pageSize(in.MaxRecords),
			Wait:        c.limit(millis(in.WaitMillis)+time.Second) - time.Second, // it must end before ctx does
			URLPatterns: in.URLPatterns, Kinds: in.EventKinds, IncludePayload: in.IncludePayload, MaxPayloadBytes: in.MaxPayloadBytes,
		})
		return err
	})
	if fit(c, &out.Records) {
		out.NextSequence = out.Records[len(out.Records)-1].Sequence
	}
	if !c.isPlan && len(out.Records) == 1 && shortenPayload(&out.Records[0]) {
		out.ReturnedPayloadsTruncated = 1
	}
	return out, err
}

// shortenPayload makes one record fit what an agent is given, and reports whether it had to.
func shortenPayload(r *page.CaptureRecord) (cut bool) {
	for encoded, _ := encode(r); len(encoded) > agentValueBytes && r.Payload != ""; encoded, _ = encode(r) {
		keep := len(r.Payload) * (agentValueBytes - 1000) / len(encoded) &^ 3 // Whole groups of Base64 still decode.
		r.Payload, r.Truncated, cut = strings.ToValidUTF8(r.Payload[:keep], ""), true, true
	}
	return cut
}

type consoleArguments struct {
	timed
	AfterSequence int    `json:"after_sequence" help:"The last next_sequence"`
	MaxMessages   int    `json:"max_messages" clamp:"1 250"`
	Level         string `json:"level" enum:"debug info warn error" help:"The least severe to return"`
}

type consoleLog struct {
	*receipt
	page.ConsoleLog
}

func console(c *call, in consoleArguments) (consoleLog, error) {
	out := consoleLog{receipt: &c.receipt}
	err := c.act(in.timed, panel.Action{Type: "console"}, func(ctx context.Context, b *browser.Browser) (err error) {
		out.ConsoleLog, err = b.Console(ctx, page.ConsoleOptions{
			AfterSequence: uint64(in.AfterSequence), MaxMessages: c.pageSize(in.MaxMessages), Level: in.Level,
		})
		return err
	})
	if fit(c, &out.Messages) {
		out.More, out.NextSequence = true, out.Messages[len(out.Messages)-1].Sequence
	}
	return out, err
}
