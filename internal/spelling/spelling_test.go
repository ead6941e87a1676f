package spelling

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"run", "resume", "do", "doctor"}
	for word, want := range map[string]string{"rnu": "run", "RUN": "run", "resum": "resume", "docter": "doctor", "open": "", "summarize": ""} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
