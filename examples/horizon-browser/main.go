// Horizon-browser runs plans, serves MCP tools and manages remote browsers.
// Run `horizon-browser --help` for its commands.
package main

import (
	"os"

	"github.com/horizon-browser/sdk/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
