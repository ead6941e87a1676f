package trace

// Options say what a trace holds beyond the default, which costs no request.
type Options struct {
	// Screenshots adds a picture of each step, with its target marked.
	Screenshots bool `json:"screenshots,omitempty"`
	// Values shows what was typed, in place of its length. Secrets, and what went
	// into a password, card or one-time-code field, stay hidden even then.
	Values bool `json:"values,omitempty"`
}
