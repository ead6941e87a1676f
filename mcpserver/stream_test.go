package mcpserver_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

func TestABadLineGetsAnErrorAndTheServerGoesOn(t *testing.T) {
	ours, theirs := net.Pipe()
	defer ours.Close()
	host := newHost(t, panel.Options{})
	go func() {
		_ = mcpserver.Serve(t.Context(), host, &mcp.IOTransport{Reader: theirs, Writer: theirs, MaxLineLength: 10_000}, mcpserver.Options{})
	}()
	c := initialize(t, ours)
	const ping = `{"jsonrpc":"2.0","id":9,"method":"ping"}`
	for line, want := range map[string]string{
		"hello":                                 `"code":-32700`,
		`{"jsonrpc":"2.0","id":1,`:              `"code":-32700`,
		ping + " x":                             `"code":-32700`,
		`"` + strings.Repeat("x", 20_000) + `"`: "over the limit",
		"42":                                    `"code":-32600`,
		`{"jsonrpc":"1.0","id":1,"method":"ping"}`: `"code":-32600`,
		"[]":                          `"code":-32600`,
		"[" + ping + "," + ping + "]": `"code":-32600`,
		"[" + ping + "]":              `[{"jsonrpc":"2.0","id":9,"result"`,
		"\r\n " + ping + " \r":        `"id":9,"result"`,
	} {
		fmt.Fprintln(ours, line)
		contains(t, c.receive(), want)
	}
	c.send(2, "browser_list", nil)
	contains(t, c.receive(), `"panels":[]`)
}

func TestAClientThatReadsNothingHasLeftWhenItsOutputCloses(t *testing.T) {
	host := newHost(t, panel.Options{})
	synctest.Test(t, func(t *testing.T) { // which fails if Serve blocks for ever
		requests, send := io.Pipe()
		unread, replies := io.Pipe()
		defer unread.Close()
		go func() {
			fmt.Fprint(send, `{"jsonrpc":"2.0","id":1,"method":"ping"}`+"\n", strings.Repeat("junk\n", 200))
			synctest.Wait()
			send.Close()
		}()
		if err := mcpserver.Serve(t.Context(), host, &mcp.IOTransport{Reader: requests, Writer: replies}, mcpserver.Options{}); err != nil {
			t.Error(err)
		}
	})
}
