// Package toolspec is what the tools' server and its clients must agree on:
// which arguments are safe to show, which calls a plan replays, and how a
// failure travels. It is data alone, so plans can use it and link no browser code.
package toolspec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/redact"
)

// A Kind says what an argument holds. A name has the same kind in every tool.
type Kind int

// The kinds. All that are not listed as safe are masked in a trace.
const (
	// Private may hold what a user typed or a page showed. It is the kind of any name that is not listed.
	Private Kind = iota
	// Typed is private text that goes into the page. A recording makes a variable of it.
	Typed
	// Plain is safe: a number, a switch, or a name from a fixed list or from the configuration.
	Plain
	// Address is a URL, which is safe without its login, query and fragment.
	Address
	// Key is safe unless it is a single character, which may be one of a password.
	Key
	// Handle is safe, and means nothing in another browser.
	Handle
	// Nested holds more arguments, each of its own kind.
	Nested
)

var kinds = byName(map[Kind]string{
	Typed:   "value values becomes password",
	Address: "url origin",
	Key:     "key",
	Nested:  "fields steps within to mask",
	Handle:  "panel_id ref tab_id action_id capture_id cursor resume_request_id after_event_id after_sequence reference",
	Plain: `action operation state wait format level direction orientation result role backend target provider secret files event_kinds
		observe submit visible allow_additional from_start reset copy_to_clipboard full_page
		include_http include_http_bodies include_websocket include_sent include_received include_payload only_failed status delay_millis abort
		nth partial button modifiers at scale checked enabled in_viewport viewport links
		latitude longitude color_scheme locale time_zone path
		count delta_x delta_y width height offset limit timeout_millis wait_millis poll_millis
		max_bytes max_nodes max_results max_records max_messages max_payload_bytes max_file_bytes`,
})

func byName(lists map[Kind]string) map[string]Kind {
	kinds := map[string]Kind{}
	for kind, names := range lists {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
}

// KindOf returns the kind of the argument of that name.
func KindOf(name string) Kind { return kinds[name] }

// NamesElement reports whether an argument is one of those that together name an element.
func NamesElement(name string) bool {
	return slices.Contains([]string{"ref", "selector", "role", "name", "frame", "test_id", "has_text", "partial", "nth", "within"}, name)
}

// Show returns as much of an argument's text as is safe to keep.
func (k Kind) Show(text string) string {
	switch {
	case k == Plain, k == Handle:
		return text
	case k == Address:
		return redact.URL(text)
	case k == Key && utf8.RuneCountInString(strings.TrimPrefix(text, "Shift+")) > 1:
		return text
	}
	return redact.Mask
}
