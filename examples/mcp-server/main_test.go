package main

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_SERVER") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestBothKindsOfToolAreServed(t *testing.T) {
	server := exec.Command(os.Args[0])
	server.Env = append(os.Environ(), "BE_THE_SERVER=1", "HORIZON_BROWSER_ROOT="+t.TempDir())
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	list, err := client.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"browser_act", "staging_url"} {
		if !slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == name }) {
			t.Errorf("%s is not served", name)
		}
	}
	if err := client.Close(); err != nil {
		t.Errorf("the server did not exit cleanly: %v", err)
	}
}
