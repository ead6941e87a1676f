package remote_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"sigs.k8s.io/yaml"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
)

func configSchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(remote.Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func checkBySchema(schema *jsonschema.Resolved, text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return schema.Validate(value)
}

func TestSchemaHasExactlyTheKeysOfTheTypes(t *testing.T) {
	definitions := configSchema(t).Schema().Defs
	for name, goType := range map[string]reflect.Type{
		"remote":         reflect.TypeFor[remote.Config](),
		"provider":       reflect.TypeFor[remote.Provider](),
		"authentication": reflect.TypeFor[remote.Authentication](),
		"binding":        reflect.TypeFor[credentials.Binding](),
		"limits":         reflect.TypeFor[remote.Limits](),
		"tunnel":         reflect.TypeFor[remote.Tunnel](),
		"trusted_device": reflect.TypeFor[remote.Device](),
		"target":         reflect.TypeFor[remote.Target](),
		"device":         reflect.TypeFor[remote.Device](),
	} {
		var want []string
		for field := range goType.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			want = append(want, key)
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(definitions[name].Properties)); !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v", name, got, want)
		}
	}
}

func TestSchemaAgreesWithParse(t *testing.T) {
	schema := configSchema(t)
	for _, text := range []string{
		fileText(t, "testdata/config.yaml"),
		fileText(t, "testdata/config-tunnels.yaml"),
		sampleWith(t, "max_sessions: 2", "{max_sessions: 1, allocation_timeout_seconds: 10, idle_release_seconds: 30, max_session_seconds: 60}"),
		sampleWith(t, "max_sessions: 2", "{max_sessions: 1000, allocation_timeout_seconds: 600, idle_release_seconds: 3600, max_session_seconds: 14400}"),
	} {
		_, err := remote.Parse([]byte(text), browserstack.New())
		if bySchema := checkBySchema(schema, text); err != nil || bySchema != nil {
			t.Errorf("Parse: %v; schema: %v", err, bySchema)
		}
	}
	for _, c := range brokenSamples {
		if !c.beyondSchema && checkBySchema(schema, sampleWith(t, c.old, c.replacement)) == nil {
			t.Errorf("the schema accepts %q in place of %q", c.replacement, c.old)
		}
	}
}
