package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/horizon-browser/sdk/remote"
)

// A preview says what saving a profile would do.
type preview struct {
	Changes []previewedChange `json:"changes"`
	// Conflict is why the profile cannot be saved.
	Conflict *failure `json:"conflict,omitempty"`
	// Digest lets Save make sure that it does no more than was shown.
	Digest string `json:"digest"`
}

type previewedChange struct {
	remote.Change
	// Endpoints are where a provider's credentials would go.
	Endpoints []string     `json:"endpoints,omitempty"`
	Values    []difference `json:"values,omitempty"`
}

// A difference is one setting, as JSON text. A side that lacks it is "".
type difference struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

// preview compares profile with the file as it is now.
func (c *Console) preview(profile remote.Config) (preview, error) {
	saved, err := c.config.load()
	if err != nil {
		return preview{}, err
	}
	_, changes, err := saved.Merge(profile, c.adapters...)
	if err != nil && !errors.Is(err, remote.ErrProfileConflict) {
		return preview{}, err
	}
	result := preview{Changes: make([]previewedChange, len(changes)), Conflict: c.failure(err)}
	saved, profile = saved.WithDefaults(), profile.WithDefaults() // A value that is left out becomes its default.
	for i, change := range changes {
		shown := previewedChange{Change: change}
		if change.Section == "providers" {
			local, incoming := saved.Providers[change.Name], profile.Providers[change.Name]
			incoming.CredentialBindings, incoming.Tunnel = local.CredentialBindings, cmp.Or(local.Tunnel, incoming.Tunnel)
			shown.Endpoints, shown.Values = endpoints(incoming), differences(local, incoming)
		} else {
			shown.Values = differences(saved.Targets[change.Name], profile.Targets[change.Name])
		}
		if change.Action == remote.ActionAdd {
			shown.Values = nil
		}
		result.Changes[i] = shown
	}
	text, err := json.Marshal(result.Changes)
	result.Digest = fmt.Sprintf("%x", sha256.Sum256(text))
	return result, err
}

func differences[T remote.Provider | remote.Target](before, after T) (list []difference) {
	old, updated := settingsOf(before), settingsOf(after)
	all := maps.Clone(old)
	maps.Copy(all, updated)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if old[key] != updated[key] {
			list = append(list, difference{key, old[key], updated[key]})
		}
	}
	return list
}

// settingsOf returns each value under its path, such as "limits.max_sessions".
func settingsOf[T remote.Provider | remote.Target](value T) map[string]string {
	settings := map[string]string{}
	var add func(path, separator string, value json.RawMessage)
	add = func(path, separator string, value json.RawMessage) {
		var members map[string]json.RawMessage
		if json.Unmarshal(value, &members) != nil || len(members) == 0 {
			settings[path] = string(value)
		}
		for name, member := range members {
			add(path+separator+name, ".", member)
		}
	}
	text, _ := json.Marshal(value) // Validation has done this once.
	add("", "", text)
	return settings
}
