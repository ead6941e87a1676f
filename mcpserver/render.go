package mcpserver

import (
	"bytes"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/redact"
)

// render gives a result as structured content and as text, since clients pass
// on only one or the other. A result with a text method chooses its own words.
//
// The page has masked the parts of secrets in its text. Masking parts again would
// damage our own keys, states and paths, so this looks only for whole secrets.
func (c *call) render(out any) (*mcp.CallToolResult, error) {
	if ready, ok := out.(*mcp.CallToolResult); ok {
		return ready, nil
	}
	structured, err := encode(out)
	if err != nil {
		return nil, err
	}
	structured = maskJSON(structured, c.host.MaskWhole)
	text := string(structured)
	if readable, ok := out.(interface{ text() string }); ok && readable.text() != "" {
		text = c.host.MaskWhole(readable.text())
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: structured}, nil
}

// agentValueBytes is what MCP clients pass on to a model without cutting or refusing it.
const agentValueBytes = 20_000

// fit keeps for an agent the first of items that fit in agentValueBytes, at
// least one, and reports whether it dropped any.
func fit[T any](c *call, items *[]T) (cut bool) {
	if c.isPlan {
		return false
	}
	size := 0
	for i, item := range *items {
		encoded, _ := encode(item) // render reports the failure
		if size += len(encoded) + 1; size > agentValueBytes/max(1, c.sharedBy) && i > 0 {
			*items = (*items)[:i]
			return true
		}
	}
	return false
}

func encode(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}

// maskJSON masks each string of a JSON text by its value, whatever its
// escapes, and each number that is a secret. Masking the text itself could
// break its syntax.
func maskJSON(text json.RawMessage, mask func(string) string) json.RawMessage {
	var masked []byte
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	copied := 0
	for {
		start := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			return append(masked, text[copied:]...)
		}
		value, _ := token.(string)
		if number, ok := token.(json.Number); ok && mask(number.String()) == redact.Mask {
			value = number.String()
		}
		if hidden := mask(value); hidden != value {
			start += len(text[start:]) - len(bytes.TrimLeft(text[start:], ",: \t\r\n"))
			quoted, _ := encode(hidden) // a string always encodes
			masked = append(append(masked, text[copied:start]...), quoted...)
			copied = int(decoder.InputOffset())
		}
	}
}
