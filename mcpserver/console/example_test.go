package console_test

import (
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/horizon-browser/sdk/mcpserver/console"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

func Example() {
	host, err := panel.NewHost(panel.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Print(err)
		return
	}
	c := console.New(host, console.Options{})
	fmt.Println("Open", c.URL(listener.Addr()))
	log.Print(http.Serve(listener, c))
}
