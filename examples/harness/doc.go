// Package harness is a browser test suite to copy.
//
//	go test ./examples/harness
//	HORIZON_BROWSER_TARGET=local,ios_phone,pixel go test ./examples/harness
//
// The first runs on a local browser, and the second also on two targets of your
// configuration. A phone reaches the application on this machine's loopback
// through its provider's tunnel, which docs/tunnels.md sets up.
//
// Keep main_test.go, which warms the devices and signs in once. Replace
// shop_test.go by your application, and orders_test.go by your tests.
package harness
