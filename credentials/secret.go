package credentials

import (
	"fmt"
	"io"
	"log/slog"
)

const hidden = "[redacted]"

// A Secret is text that only [Secret.Reveal] gives out. It appears as
// "[redacted]" in fmt, slog, JSON and YAML. The zero Secret is empty.
type Secret struct {
	// fmt calls no methods on an unexported field and prints its insides, but
	// not even reflection can look into a closure.
	reveal func() string
}

// NewSecret hides value.
func NewSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{func() string { return value }}
}

// Reveal returns the text. Call it where the value is sent, and nowhere else.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

// IsZero reports whether the secret is empty.
func (s Secret) IsZero() bool { return s.reveal == nil }

// String returns "[redacted]".
func (Secret) String() string { return hidden }

// Format writes "[redacted]" for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, hidden) }

// MarshalText returns "[redacted]".
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// LogValue returns "[redacted]".
func (Secret) LogValue() slog.Value { return slog.StringValue(hidden) }
