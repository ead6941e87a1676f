// Package giteasuite tests a real Gitea as its own team might, with the SDK's
// public API alone: no script and no sleep. It runs under `make test-all`.
package giteasuite
