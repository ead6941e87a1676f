//go:build unix

package goal

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the agent a process group, so that its children end with it.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killTree(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGKILL) }
