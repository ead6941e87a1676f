//go:build !unix

package goal

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

// killTree ends the agent alone. Its MCP server follows when its stdin closes.
func killTree(process *os.Process) error { return process.Kill() }
