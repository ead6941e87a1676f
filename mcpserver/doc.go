// Package mcpserver offers browsers to agents and plans as MCP tools.
//
//	host, err := panel.NewHost(panel.Options{})
//	if err != nil {
//		return err
//	}
//	defer host.Close()
//	return mcpserver.Serve(ctx, host, &mcp.StdioTransport{}, mcpserver.Options{})
//
// [AddTools] mounts the same tools on a server of your own. [Listen],
// [ServeListener] and [Dial] share one host among processes.
//
// The tools only check arguments and render results; package panel decides who
// may act, and package page acts.
package mcpserver
