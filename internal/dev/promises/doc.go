// Package promises has only tests. They hold the whole module to what it tells
// its users: the exported API, the dependencies of each package, and the manual.
package promises
