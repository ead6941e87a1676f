package plan

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"sync"
	"time"
)

//go:embed report.html
var htmlSource string

var htmlTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"duration": func(millis int64) time.Duration { return time.Duration(millis) * time.Millisecond },
		"excerpt":  excerpt,
	}).Parse(htmlSource))
})

// excerpt keeps the page small; report.json has each result in full.
func excerpt(result []byte) string {
	const limit = 4 << 10
	if len(result) <= limit {
		return string(result)
	}
	return string([]rune(string(result[:limit]))) + "…"
}

// writeHTML writes a page that needs no other file and runs no script.
func (r *Report) writeHTML(w io.Writer, screenshot []byte) error {
	page := struct {
		*Report
		Browser string
		Image   template.URL
	}{Report: r, Browser: r.browserName()}
	if len(screenshot) > 0 {
		page.Image = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(screenshot))
	}
	return htmlTemplate().Execute(w, page)
}
