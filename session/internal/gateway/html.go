package gateway

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxToken bounds the memory for one tag or text. What follows a longer one is treated as plain text.
const maxToken = 4 << 20

// A page is an HTML response on its way to the browser. It keeps its bytes and
// its lines, apart from the origins in tags, scripts and styles, and our script.
type page struct {
	*exchange
	script, hash string
	// hashed says that a policy names inline scripts or styles by their hash, so they must stay as they are.
	hashed bool
	// wantsScript is set until the script has been written, and opened throughout.
	wantsScript, opened bool
	inCode              bool
}

func newPage(x *exchange) *page {
	p := &page{exchange: x}
	p.script, p.hash = x.scriptFor(x.watcher)
	return p
}

func (p *page) amend(policies, hash string) string {
	p.hashed = p.hashed || strings.Contains(strings.ToLower(policies), "'sha")
	return amendPolicies(policies, hash, p.shown.String()+ownPath)
}

func (p *page) amendHeaders(h http.Header) {
	for _, name := range []string{"Content-Security-Policy", "Content-Security-Policy-Report-Only"} {
		for i, policies := range h[name] {
			h[name][i] = p.amend(policies, p.hash)
		}
	}
}

var charsetPattern = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w.:-]+)`)

// keepEncoding repeats a <meta> charset in the header, since our script may push
// that past the 1,024 bytes in which a browser looks for it.
func keepEncoding(h http.Header, start []byte) {
	if charsetPattern.MatchString(h.Get("Content-Type")) {
		return
	}
	for z := html.NewTokenizer(bytes.NewReader(start)); z.Next() != html.ErrorToken; {
		t := z.Token()
		declared := "charset=" + attribute(t, "charset")
		if strings.EqualFold(attribute(t, "http-equiv"), "content-type") {
			declared = attribute(t, "content")
		}
		if match := charsetPattern.FindStringSubmatch(declared); match != nil && t.Data == "meta" {
			if strings.HasPrefix(strings.ToLower(match[1]), "utf-16") { // In a <meta> it means UTF-8.
				match[1] = "utf-8"
			}
			h.Set("Content-Type", "text/html; charset="+match[1])
			return
		}
	}
}

func attribute(t html.Token, name string) string {
	if i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return t.Attr[i].Val
	}
	return ""
}

// rewritten streams the page. With opened it is a document, and not a part that a script fetched.
func (p *page) rewritten(source io.ReadCloser, opened bool) io.ReadCloser {
	p.wantsScript, p.opened = opened, opened
	reader, writer := io.Pipe()
	go func() {
		defer source.Close()
		out := bufio.NewWriterSize(writer, 16<<10)
		err := p.copy(out, flushingReader{source, out})
		writer.CloseWithError(errors.Join(err, out.Flush()))
	}()
	return reader
}

// A flushingReader passes on what has been made so far before it waits for more.
type flushingReader struct {
	source io.Reader
	out    *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}

// copy leaves out's errors to its next Flush.
func (p *page) copy(out *bufio.Writer, source io.Reader) error {
	z := html.NewTokenizer(source)
	z.SetMaxBuf(maxToken)
	var raw []byte
	for {
		kind := z.Next()
		raw = append(raw[:0], z.Raw()...) // Reading a tag's name changes the tokenizer's own.
		if kind == html.ErrorToken {
			break
		}
		_, _ = out.Write(p.appendToken(out.AvailableBuffer(), z, kind, raw))
	}
	rest := bytes.NewReader(append(raw, z.Buffered()...))
	switch err := z.Err(); {
	case errors.Is(err, html.ErrBufferExceeded):
		_, err = io.Copy(struct{ io.Writer }{out}, &translator{names: p.names, source: io.MultiReader(rest, source)})
		return err
	case !errors.Is(err, io.EOF):
		return err
	}
	_, err := rest.WriteTo(out)
	return err
}

func (p *page) appendToken(out []byte, z *html.Tokenizer, kind html.TokenType, raw []byte) []byte {
	opens := kind == html.StartTagToken || kind == html.SelfClosingTagToken
	var t html.Token
	if opens {
		t = z.Token()
	}
	isPolicy := t.Data == "meta" && strings.EqualFold(attribute(t, "http-equiv"), "content-security-policy")
	if p.wantsScript && (isPolicy || !comesBeforeScript(kind, t.Data, raw)) {
		out, p.wantsScript = append(out, "<script>"+p.script+"</script>"...), false
	}
	inCode := p.inCode
	p.inCode = t.Data == "script" || t.Data == "style"
	if attribute(t, "integrity") != "" {
		p.pin(attribute(t, "src") + attribute(t, "href"))
	}
	if content := attribute(t, "content"); isPolicy && p.opened {
		if amended := p.amend(content, ""); amended != content { // The script is already running.
			lines := strings.Repeat("\n", bytes.Count(raw, []byte("\n")))
			raw = []byte(`<meta http-equiv="Content-Security-Policy" content="` + html.EscapeString(amended) + `"` + lines + `>`)
		}
	}
	if opens || (inCode && !p.hashed) {
		return p.names.appendForBrowser(out, raw)
	}
	return append(out, raw...)
}

// comesBeforeScript reports whether a token runs nothing, and must or may stay in front.
func comesBeforeScript(kind html.TokenType, tag string, raw []byte) bool {
	switch kind {
	case html.DoctypeToken, html.CommentToken:
		return true
	case html.TextToken:
		return len(bytes.Trim(raw, " \t\r\n\f\ufeff")) == 0
	}
	return tag == "html" || tag == "head" || tag == "meta"
}

// pin keeps a file unchanged whose hash the page has named.
func (p *page) pin(link string) {
	base := *p.in.URL
	base.Scheme, base.Host = p.shown.Scheme, p.shown.Host
	if u, err := base.Parse(p.names.toBrowser(link)); err == nil {
		if o := p.names.byShown[net.JoinHostPort(u.Hostname(), portOf(u))]; o != nil {
			o.pinned.Store(u.Path, true)
		}
	}
}
