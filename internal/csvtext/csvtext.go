// Package csvtext writes tables in which a page's text stays text.
package csvtext

import (
	"bytes"
	"encoding/csv"
	"strings"
	"unicode"
)

// Defuse keeps a spreadsheet from running text as a formula.
func Defuse(text string) string {
	visible := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if strings.IndexAny(visible, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// WriteRecord adds one line that ends in CRLF. It does not use
// csv.Writer.UseCRLF, which would also rewrite the line breaks inside a cell.
func WriteRecord(out *bytes.Buffer, comma rune, record []string) {
	if len(record) == 1 && record[0] == "" {
		out.WriteString("\"\"\r\n") // readers skip a blank line
		return
	}
	writer := csv.NewWriter(out)
	writer.Comma = comma
	_ = writer.WriteAll([][]string{record}) // a buffer cannot fail
	out.Truncate(out.Len() - 1)
	out.WriteString("\r\n")
}
