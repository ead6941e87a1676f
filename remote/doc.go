// Package remote describes providers and their devices: the configuration,
// portable profiles, and the [Adapter] that a provider implements.
//
//	config, err := remote.Load("config.yaml", browserstack.New())
//	if err != nil {
//		return err // every problem, each with its line
//	}
//	target, err := config.Target("ios_phone")
//
// A [Config] can also be built from Go values and checked with
// [Config.Validate]. It names credentials and never holds one. [ExportProfile]
// and [ImportProfile] carry it to another machine.
//
// Nothing here allocates a device; package session does.
package remote
