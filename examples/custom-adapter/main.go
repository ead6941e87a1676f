// Command custom-adapter opens a page on a provider that the SDK does not know.
//
//	go run ./examples/custom-adapter -config examples/custom-adapter/config.yaml lt_phone https://shop.example.net/
//
// The adapter is in the folder lambdatest. Passing it in is all the wiring there is.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/horizon-browser/sdk/examples/custom-adapter/lambdatest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

func main() {
	config := flag.String("config", "", "configuration `file`")
	flag.Parse()
	if flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: custom-adapter [-config FILE] TARGET URL")
		os.Exit(2)
	}
	if err := visit(*config, flag.Arg(0), flag.Arg(1)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func visit(config, target, url string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b, err := browser.Open(ctx, target, browser.Options{
		URL:        url,
		ConfigFile: config,
		Adapters:   []remote.Adapter{lambdatest.Adapter{}},
	})
	if err != nil {
		return err
	}
	title, err := b.Evaluate(ctx, "document.title")
	if err == nil {
		fmt.Printf("%s\n", title)
	}
	return errors.Join(err, b.Close(ctx))
}
