// Package widgets has only tests, which `make test-all` runs. They operate the
// widgets of popular libraries by role and name, through the public API, and
// judge by each library's own state. .ci/widgets pins the libraries.
package widgets
