package mcpserver_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/dev/testenv/hubconfig"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestSocket(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "host", "mcp.sock")
	if _, err := mcpserver.Dial(t.Context(), root, panel.Caller{}); !errors.Is(err, mcpserver.ErrNoHost) {
		t.Errorf("Dial without a host: %v", err)
	}
	// What a killed host leaves.
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	l, err := mcpserver.Listen(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{path, filepath.Dir(path)} {
		if file, err := os.Stat(name); err != nil || file.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", name, err)
		}
	}
	if _, err := mcpserver.Listen(root); !errors.Is(err, mcpserver.ErrHostRunning) {
		t.Errorf("a second host: %v", err)
	}
	if _, err := mcpserver.Listen(filepath.Join(root, strings.Repeat("x", 100))); err == nil || !strings.Contains(err.Error(), "shorter") {
		t.Errorf("a long root: %v", err)
	}

	hub := webdrivertest.NewHub(webdrivertest.Options{})
	host, served := hostOn(t, hub), make(chan error, 1)
	go func() { served <- mcpserver.ServeListener(t.Context(), host, l, mcpserver.Options{}) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(path); err == nil {
			t.Error("the socket outlived its host")
		}
	})
	join := func(caller panel.Caller, panelID string) *client {
		conn, err := mcpserver.Dial(t.Context(), root, caller)
		if err != nil {
			t.Fatal(err)
		}
		c := connectOver(t, &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
		c.panelID = panelID
		return c
	}
	show := args{"visible": true}

	ada := join(panel.Caller{Actor: "ada"}, "")
	id := ada.call("create", args{"target": hubconfig.Target}, "panel/owner=ada").at("panel/panel_id")
	bob := join(panel.Caller{Actor: "bob"}, id)
	bob.call("list", nil, "panels/0/owned_by_caller=false")
	bob.fail("visibility", show, "panel_owned", "ada")
	join(panel.Caller{Actor: "eve", Workspace: "other"}, id).fail("panel", nil, "panel_unknown")

	ada.Close()
	bob.call("visibility", show, "panel/owner=bob")
	bob.Close()
	if len(hub.LiveSessions()) != 1 {
		t.Error("the device did not stay warm when its creator left")
	}

	// A plain MCP client, which then crashes.
	conn, err := net.Dial("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	raw := initialize(t, conn)
	raw.send(1, "browser_visibility", args{"panel_id": id, "visible": true})
	contains(t, raw.receive(), `"owned_by_caller":true`)
	conn.Close()
	join(panel.Caller{Actor: "bob"}, id).fail("visibility", show, "panel_owned")
}
