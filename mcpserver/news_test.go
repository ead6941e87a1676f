package mcpserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

func TestAResultSaysWhatHasChanged(t *testing.T) {
	t.Parallel()
	browsertest.Require(t, launch.Chromium)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><title>At %s</title><a href=/next>Next</a> <a href=/other target=_blank>Other</a> <button>Idle</button>
			<button onclick="document.title=''">Untitle</button><button onclick="console.warn(1);console.error(2);throw 3">Break</button>`, r.URL.Path)
	}))
	defer site.Close()
	c := connect(t, newHost(t, panel.Options{}), mcpserver.Options{}, nil)
	click := func(name string, want ...string) result {
		return c.call("act", args{"action": "click", "name": name}, want...)
	}
	nothing := []string{"url=null", "title=null", "tab_id=null", "console_errors=null"}

	c.fail("navigate", args{"url": strings.TrimPrefix(site.URL, "http://") + "/a"}, "navigation_failed", "try "+site.URL+"/a")
	c.call("navigate", args{"url": site.URL + "/a"}, "title=At /a", "committed_url="+site.URL+"/a")
	click("Idle", nothing...)
	click("Next", "url="+site.URL+"/next", "title=At /next")
	click("Untitle", "url=null", "title=")

	first := click("Break").at("console_errors")
	c.call("console", nil) // by now the browser has told of both
	if both := first + " " + click("Idle").at("console_errors"); both != "2 null" && both != "1 1" && both != "null 2" {
		t.Errorf("two errors were told as %s", both)
	}

	click("Other", `new_tabs=["t2"]`, "tab_id=null")
	c.call("tabs", args{"operation": "select", "tab_id": "t2"}, "tab_id=t2")
	c.call("tabs", args{"operation": "close"}, "tab_id=t1", "url="+site.URL+"/next")
	click("Idle", nothing...)
}
