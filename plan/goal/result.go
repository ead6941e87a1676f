package goal

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/textfile"
)

const maxMessageBytes = 32 << 20 // of an event, and of the result

const resultSchema = `{
  "type": "object",
  "additionalProperties": false,
  "required": ["ok", "summary", "artifact_content"],
  "properties": {
    "ok": { "type": "boolean" },
    "summary": { "type": "string" },
    "artifact_content": { "type": ["string", "null"] }
  }
}
`

// result is the agent's last message.
type result struct {
	OK      *bool   `json:"ok"`
	Summary *string `json:"summary"`
	Content *string `json:"artifact_content"`
}

func readResult(path string) (*result, error) {
	data, err := readPrivately(path)
	if err != nil {
		return nil, fault.Errorf(ErrAgent, "the agent left no usable result: %w", err)
	}
	var r result
	var keys map[string]json.RawMessage
	if json.Unmarshal(data, &keys) != nil || json.Unmarshal(data, &r) != nil ||
		len(keys) != 3 || r.OK == nil || r.Summary == nil || keys["artifact_content"] == nil {
		return nil, fault.Errorf(ErrAgent, "the agent's result in %s must be JSON with exactly ok, summary and artifact_content", path)
	}
	return &r, nil
}

// readPrivately reads a file of the agent's, and takes it out of others' sight.
func readPrivately(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.Read(file, maxMessageBytes)
}

// encode returns JSON and a newline, with <, > and & left readable.
func encode[T any](value T, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return out.Bytes(), err
}
