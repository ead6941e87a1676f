package remote

import _ "embed" // for the schema

//go:embed config.schema.json
var schema string

// Schema returns a JSON Schema of the configuration file, for editors. It has
// every key and bound; rules that span keys or depend on an adapter are left
// to [Parse].
func Schema() []byte { return []byte(schema) }
