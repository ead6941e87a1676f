// Package harness is a browser test suite as a team would write one.
//
//	go test ./examples/harness
//	HORIZON_BROWSER_TARGET=ios_phone,pixel go test ./examples/harness
//
// The first runs on a local browser and the second on two targets of your
// configuration. A cloud phone cannot reach this machine's loopback by itself:
// start the provider's tunnel, as docs/providers.md describes.
package harness
