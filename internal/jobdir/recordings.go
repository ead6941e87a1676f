package jobdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/horizon-browser/sdk/internal/privatefile"
)

const (
	recordingsFile    = "recordings.json"
	recordingsVersion = 1
)

// recordings are the ids by which a job's videos and logs are fetched. They name
// sessions at their providers, so they stay out of the report, which is printed.
type recordings struct {
	Version int      `json:"version"`
	IDs     []string `json:"ids"`
}

// Recordings returns the ids that [AddRecording] saved in a job's folder.
func Recordings(dir string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(dir, recordingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var saved recordings
	if json.Unmarshal(data, &saved) != nil || saved.Version != recordingsVersion {
		return nil, fmt.Errorf("%s is damaged, or of a later version", filepath.Join(dir, recordingsFile))
	}
	return saved.IDs, nil
}

// AddRecording saves an id beside those of the job's earlier runs. It ignores "".
func AddRecording(dir, id string) error {
	ids, err := Recordings(dir)
	if err != nil || id == "" || slices.Contains(ids, id) {
		return err
	}
	data, err := json.Marshal(recordings{recordingsVersion, append(ids, id)})
	if err != nil {
		return err
	}
	return privatefile.Write(filepath.Join(dir, recordingsFile), append(data, '\n'))
}
