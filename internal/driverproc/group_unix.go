//go:build unix

package driverproc

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// A group is a process group that two small shells clean up. The kernel closes
// a process's pipes however it ends, so they need no signal from us:
//
//	this process | leader: kills the group, itself too | sweeper: removes the folders
//
// Pdeathsig would reach only the driver, only on Linux, and remove no files.
type group struct {
	lifeline        io.Closer
	leader, sweeper *exec.Cmd
}

const (
	leaderScript  = `trap '' HUP INT TERM; read -r _; kill -s KILL 0`
	sweeperScript = `trap '' HUP INT TERM; PATH=/bin:/usr/bin:$PATH; read -r _; rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }`
)

func newGroup(dirs ...string) (*group, error) {
	leader, sweeper := shell(leaderScript), shell(sweeperScript, dirs...)
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if sweeper.Stdin, err = leader.StdoutPipe(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	if err := sweeper.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close(), leader.Wait())
	}
	return &group{lifeline, leader, sweeper}, nil
}

// shell runs in a process group of its own, which Ctrl-C does not reach.
func shell(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "horizon-browser-cleanup"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (g *group) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd.Start()
}

// interrupt spares the leader, which ignores the signal.
func (g *group) interrupt() bool { return syscall.Kill(-g.leader.Process.Pid, syscall.SIGINT) == nil }

func (g *group) end() error {
	// The leader is not yet reaped, so its id cannot name another's group.
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	_ = g.lifeline.Close()
	_ = g.leader.Wait() // always "killed"
	if err := g.sweeper.Wait(); err != nil {
		return fmt.Errorf("removing %q: %w", g.sweeper.Args[4:], err)
	}
	return nil
}
