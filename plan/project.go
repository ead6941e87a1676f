package plan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/horizon-browser/sdk/internal/csvtext"
)

// render returns the projection's file and its number of rows.
func (p *Projection) render(s *scope) (data []byte, rows int, err error) {
	value, err := s.lookup(p.From.Ref)
	if err != nil {
		return nil, 0, err
	}
	rows = 1
	if value.isArray() {
		rows = len(value.children)
	}
	if p.Format == "csv" {
		data, err = renderCSV(value, p.Columns)
	} else if data, err = marshal(value.raw, "  "); len(data) > maxBytes {
		data = value.compact()
	}
	if len(data) > maxBytes {
		return nil, 0, fmt.Errorf("the %s file would be over the limit of 1 MiB; select less", p.Format)
	}
	return data, rows, err
}

func renderCSV(table *node, columns []string) ([]byte, error) {
	if !table.isArray() || slices.ContainsFunc(table.children, func(row *node) bool { return !row.isObject() }) {
		return nil, fmt.Errorf(`CSV needs an array of objects; select one, or use "format": "json"`)
	}
	if len(columns) == 0 && len(table.children) > 0 {
		for _, cell := range table.children[0].children {
			columns = append(columns, cell.key)
		}
	}
	if len(table.children) > maxRows || len(columns) > maxColumns {
		return nil, fmt.Errorf("the table has %d rows and %d columns; the limits are %d and %d",
			len(table.children), len(columns), maxRows, maxColumns)
	}
	var out bytes.Buffer
	if len(columns) == 0 {
		return nil, nil
	}
	record := make([]string, len(columns))
	for i, column := range columns {
		record[i] = csvtext.Defuse(column)
	}
	csvtext.WriteRecord(&out, ',', record)
	for _, row := range table.children {
		for i, column := range columns {
			record[i] = csvCell(row.member(column))
		}
		csvtext.WriteRecord(&out, ',', record)
	}
	return out.Bytes(), nil
}

func csvCell(value *node) string {
	switch {
	case value.isNull():
		return ""
	case value.isString():
		return csvtext.Defuse(value.text())
	default:
		return string(value.compact())
	}
}
