package textfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/textfile"
)

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		saved, want string
		err         error
	}{
		"plain":        {saved: "é=1", want: "é=1"},
		"empty":        {},
		"BOM":          {saved: "\xef\xbb\xbfé=1", want: "é=1"},
		"UTF-16":       {saved: "\xff\xfe\xe9\x00=\x001\x00", want: "é=1"},
		"Windows-1252": {saved: "\xe9=1", err: textfile.ErrEncoding},
		"at the limit": {saved: "12345678", want: "12345678"},
		"past it":      {saved: "123456789", err: textfile.ErrTooLarge},
	} {
		if got, err := textfile.Read(strings.NewReader(c.saved), 8); string(got) != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, c.want, c.err)
		}
	}
}
