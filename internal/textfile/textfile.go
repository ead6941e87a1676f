// Package textfile reads the text files that users write.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The errors complete the sentence "the file …".
var (
	ErrTooLarge = errors.New("is too large")
	ErrEncoding = errors.New("is not UTF-8 text; save it as UTF-8")
)

// Read returns the text of r as UTF-8 without a byte order mark. It reads no
// more than limit bytes of text.
func Read(r io.Reader, limit int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(text)) > limit:
		return nil, fmt.Errorf("%w: the limit is %d KiB", ErrTooLarge, limit>>10)
	case !utf8.Valid(text):
		return nil, ErrEncoding
	}
	return text, nil
}
