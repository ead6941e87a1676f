package remote

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
)

// MaxProfileBytes is the size of the largest portable profile.
const MaxProfileBytes = 256 << 10

const (
	profileKey    = "horizon_remote_browser_profile"
	profileFormat = "1"
)

// ErrProfileConflict means that a profile would change where a credential or a
// target goes, or what is trusted.
var ErrProfileConflict error = fault.Code("profile_conflict")

// ExportProfile returns config as a portable profile: everything but what belongs
// to one machine, which is the credential bindings, a tunnel's program and a
// tunnel of kind lan.
func ExportProfile(config Config, adapters ...Adapter) ([]byte, error) {
	if err := config.Validate(adapters...); err != nil {
		return nil, err
	}
	portable := Config{
		Providers: mapValues(config.Providers, func(p Provider) Provider {
			p.CredentialBindings, p.Tunnel = nil, p.Tunnel.portable()
			return p
		}),
		Targets: config.Targets,
	}
	section, err := nodeOf(portable)
	if err != nil {
		return nil, err
	}
	text, err := render(nest(keyPath{"remote"}, section))
	text = profileKey + ": " + profileFormat + "\n" + text
	if len(text) > MaxProfileBytes {
		return nil, invalidText(0, "the profile would be over %d KiB, which no import accepts; export fewer targets", MaxProfileBytes>>10)
	}
	return []byte(text), err
}

// plain returns a valid target with its extensions as plain JSON values.
func (t Target) plain() Target {
	t.CapabilityExtensions = mapValues(t.CapabilityExtensions, func(value any) any {
		plain, _ := plainJSON(value) // Validation has done this once.
		return plain
	})
	return t
}

// ReadProfile reads and validates a portable profile.
func ReadProfile(r io.Reader, adapters ...Adapter) (Config, error) {
	doc, err := readDocument(r, MaxProfileBytes)
	if err != nil {
		return Config{}, err
	}
	if format := child(doc.root, profileKey); format.value == nil {
		return Config{}, invalidText(0, "not a portable profile: it lacks `%s: %s`; make one with --export-remote-profile", profileKey, profileFormat)
	} else if format.value.Value != profileFormat {
		return Config{}, invalidText(format.line, "this program reads only profile format %s; upgrade it, or export the profile with this version", profileFormat)
	}
	var profile struct {
		Format string `json:"horizon_remote_browser_profile"`
		Remote Config `json:"remote"`
	}
	var problems report
	path := keyPath{"remote"}
	problems.decode(nil, doc.root, reflect.ValueOf(&profile).Elem())
	if child(doc.root, "remote").value == nil {
		problems.add(path, "is required")
	}
	problems.validateProfile(path, profile.Remote, adapters)
	if err := problems.err(doc); err != nil {
		return Config{}, err
	}
	return profile.Remote, nil
}

func (r *report) validateProfile(path keyPath, profile Config, adapters []Adapter) {
	for _, name := range sortedKeys(profile.Providers) {
		if len(profile.Providers[name].CredentialBindings) > 0 {
			r.add(path.to("providers", name, "credential_bindings"), "a profile must not bind credentials; remove this, and run `horizon-browser credentials set` after the import")
		}
		if tunnel := profile.Providers[name].Tunnel; tunnel.Program != "" {
			r.add(path.to("providers", name, "tunnel", "program"), "a profile must not name a program to run; remove this, and set it in the configuration after the import")
		} else if tunnel.Kind == TunnelLAN {
			r.add(path.to("providers", name, "tunnel"), "a profile must not open a port on this machine; remove this, and set it in the configuration after the import")
		}
	}
	r.validate(path, profile, adapters)
}

// An Action is what an import does to a provider or a target.
type Action string

// The actions of an import, which never removes anything.
const (
	ActionAdd      Action = "add"
	ActionUpdate   Action = "update"
	ActionKeep     Action = "keep"
	ActionConflict Action = "conflict"
)

// A Change is what an import does with one provider or target of a profile.
type Change struct {
	Section string   `json:"section"` // "providers" or "targets"
	Name    string   `json:"name"`
	Action  Action   `json:"action"`
	Keys    []string `json:"keys,omitempty"` // the keys that are updated or in conflict
}

// Merge returns c with a profile's providers and targets, and what that changes.
// It writes nothing, so it is also the preview of [ImportProfile].
//
// A provider that c already has keeps its bindings and takes only the profile's
// limits, and its tunnel if it has none. A target that c already has is replaced.
// Any other difference in a provider, or a target that moves to another provider,
// refuses the whole profile with [ErrProfileConflict]; the changes then show
// each conflict. So does, with [ErrConfigInvalid], a new capability that could
// name a program to a hub on this machine.
func (c Config) Merge(profile Config, adapters ...Adapter) (Config, []Change, error) {
	var r report
	r.validateProfile(nil, profile, adapters)
	if err := r.err(nil); err != nil {
		return Config{}, nil, err
	}
	merged := Config{Providers: map[string]Provider{}, Targets: map[string]Target{}}
	maps.Copy(merged.Providers, c.Providers)
	maps.Copy(merged.Targets, c.Targets)
	var changes []Change
	for _, name := range sortedKeys(profile.Providers) {
		changes = append(changes, merged.mergeProvider(name, profile.Providers[name]))
	}
	for _, name := range sortedKeys(profile.Targets) {
		changes = append(changes, merged.mergeTarget(name, profile.Targets[name].plain()))
	}
	if err := conflictError(changes); err != nil {
		return Config{}, changes, err
	}
	r.refusePrograms(c, profile)
	if err := r.err(nil); err != nil {
		return Config{}, nil, err
	}
	return merged, changes, nil
}

func (c Config) mergeProvider(name string, incoming Provider) Change {
	change := Change{Section: "providers", Name: name, Action: ActionAdd}
	local, exists := c.Providers[name]
	if !exists {
		c.Providers[name] = incoming
		return change
	}
	// Every field but these three is compared, so one added later is guarded too.
	guarded := incoming
	guarded.CredentialBindings, guarded.Limits, guarded.Tunnel = local.CredentialBindings, local.Limits, local.Tunnel
	if change.Keys = differingKeys(local.withDefaults(), guarded.withDefaults()); change.Keys != nil {
		change.Action = ActionConflict
		return change
	}
	updated := local
	updated.Tunnel = cmp.Or(local.Tunnel, incoming.Tunnel)
	if local.Limits.withDefaults() != incoming.Limits.withDefaults() {
		updated.Limits = incoming.Limits
	}
	if change.Action, change.Keys = ActionUpdate, differingKeys(local, updated); change.Keys == nil {
		change.Action = ActionKeep
	}
	c.Providers[name] = updated
	return change
}

func (c Config) mergeTarget(name string, incoming Target) Change {
	change := Change{Section: "targets", Name: name, Action: ActionAdd}
	if local, exists := c.Targets[name]; exists {
		change.Action, change.Keys = ActionUpdate, differingKeys(local.plain().withDefaults(), incoming.withDefaults())
		if local.Provider != incoming.Provider {
			change.Action, change.Keys = ActionConflict, []string{"provider"}
		} else if change.Keys == nil {
			change.Action, incoming = ActionKeep, local
		}
	}
	c.Targets[name] = incoming
	return change
}

// differingKeys names the fields in which two structs differ.
func differingKeys[T any](a, b T) (keys []string) {
	for field, x := range reflect.ValueOf(a).Fields() {
		y := reflect.ValueOf(b).FieldByIndex(field.Index)
		bothEmpty := x.Kind() == reflect.Map && x.Len()+y.Len() == 0
		if !bothEmpty && !reflect.DeepEqual(x.Interface(), y.Interface()) {
			keys = append(keys, fieldKey(field))
		}
	}
	return keys
}

func conflictError(changes []Change) error {
	var conflicts []string
	for _, change := range changes {
		if change.Action == ActionConflict {
			conflicts = append(conflicts, fmt.Sprintf("%s.%s (%s)", change.Section, change.Name, strings.Join(change.Keys, ", ")))
		}
	}
	if conflicts == nil {
		return nil
	}
	return fault.Errorf(ErrProfileConflict, "nothing was imported, because the profile differs from this machine in %s; rename these in the profile or, if you trust it, remove the local ones first", strings.Join(conflicts, " and "))
}
