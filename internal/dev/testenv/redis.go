package testenv

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Redis starts a server on loopback with extra arguments, and returns its
// address. It runs until stop is called or the test ends.
func Redis(t testing.TB, args ...string) (address string, stop func()) {
	t.Helper()
	server := NewRedisServer(t, args...)
	return server.Address, server.Kill
}

// A RedisServer is a real server that a test can pause, kill and start again.
type RedisServer struct {
	Address string

	t       testing.TB
	command []string

	mu      sync.Mutex
	running *exec.Cmd
}

// NewRedisServer starts a server on loopback that saves nothing by itself.
func NewRedisServer(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	program := Program(t, "redis-server")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &RedisServer{Address: listener.Addr().String(), t: t}
	_, port, _ := net.SplitHostPort(s.Address)
	listener.Close()
	s.command = append([]string{program, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir()}, args...)
	t.Cleanup(s.Kill)
	s.Start()
	return s
}

// Start runs a server that was killed again, at the same address.
func (s *RedisServer) Start() {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	server := exec.Command(s.command[0], s.command[1:]...)
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.running = server
	var log strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &log)); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			return
		}
	}
	s.t.Fatalf("redis-server did not start:\n%s", &log)
}

// Kill ends the server as a crash would.
func (s *RedisServer) Kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		_ = s.running.Process.Kill()
		_ = s.running.Wait()
		s.running = nil
	}
}

// Pause freezes the process. What clients send meanwhile is run after [RedisServer.Resume].
func (s *RedisServer) Pause() { s.signal("STOP") }

// Resume ends a pause.
func (s *RedisServer) Resume() { s.signal("CONT") }

// signal goes through the shell, since package syscall names these signals only on Unix.
func (s *RedisServer) signal(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := exec.Command("sh", "-c", "kill -"+name+" "+strconv.Itoa(s.running.Process.Pid)).Run(); err != nil {
		s.t.Errorf("sending %s to redis-server: %v", name, err)
	}
}
