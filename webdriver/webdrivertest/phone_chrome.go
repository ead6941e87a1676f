package webdrivertest

import (
	"archive/zip"
	"bytes"
	"errors"
	"net/http"
	"path"
	"path/filepath"
	"strings"
)

const (
	elementKey       = `"element-6066-11e4-a52e-4f735466cecf":`
	legacyElementKey = `"ELEMENT":`
)

// chrome imitates Appium's UiAutomator2 driver, which passes most commands to chromedriver.
type chrome struct {
	*device
	pushed map[string][]byte // by path on the phone
}

// newChrome also gives capabilities chromedriver's defaults, since Appium withholds the client's.
func newChrome(d *device, capabilities map[string]any) *chrome {
	capabilities["timeouts"] = map[string]int{"pageLoad": 300_000, "script": 30_000}
	capabilities["unhandledPromptBehavior"] = "dismiss and notify"
	return &chrome{d, map[string][]byte{}}
}

func (c *chrome) do(req Request) Response {
	// A quote inside a JSON string is escaped, so these match only keys.
	if body := string(req.Body); !strings.Contains(body, elementKey) {
		req.Body = []byte(strings.ReplaceAll(body, "{"+legacyElementKey, "{"+elementKey))
	}
	resp := c.route(req)
	resp.Body = strings.ReplaceAll(resp.Body, "{"+elementKey, "{"+legacyElementKey)
	return resp
}

func (c *chrome) route(req Request) Response {
	switch {
	case req.Is("POST /session/*/actions"):
		return withBody(req, c.performActions)
	case req.Is("POST /session/*/execute/sync"):
		return withBody(req, c.executeOrPush)
	case req.Is("POST /session/*/element/*/value"):
		return withBody(req, func(keys struct{ Text string }) Response { return c.sendKeys(elementID(req), keys.Text) })
	}
	return c.device.do(req)
}

func (c *chrome) executeOrPush(s script) Response {
	var file struct {
		RemotePath string
		Payload    []byte
	}
	switch name, ok := s.mobileCommand(&file); {
	case !ok:
		return c.execute(s.Text, s.Args...)
	case name != "pushFile":
		return notImplemented()
	case file.RemotePath == "":
		return invalidArgument(errors.New("remotePath is required"))
	}
	c.pushed[file.RemotePath] = file.Payload
	return Value(nil)
}

// sendKeys keeps the caller's own files from a file input: Chromium can read them here, and a phone could not.
func (c *chrome) sendKeys(id, text string) Response {
	var inputType string
	if (path.IsAbs(text) || filepath.IsAbs(text)) && c.send(http.MethodGet, "/element/"+id+"/property/type", nil).decode(&inputType) && inputType == "file" {
		paths := strings.Split(text, "\n")
		for i, onPhone := range paths {
			if resp := c.store(filepath.Base(onPhone), c.pushed[onPhone]); !resp.decode(&paths[i]) {
				return resp
			}
		}
		text = strings.Join(paths, "\n")
	}
	return c.send(http.MethodPost, "/element/"+id+"/value", map[string]string{"text": text})
}

// store puts a file where Chromium can read it, and answers with its path.
func (c *chrome) store(name string, content []byte) Response {
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	entry, err := zipper.Create(name)
	if err == nil {
		_, err = entry.Write(content)
	}
	if err := errors.Join(err, zipper.Close()); err != nil {
		return invalidArgument(err)
	}
	return c.send(http.MethodPost, "/file", map[string][]byte{"file": archive.Bytes()})
}
