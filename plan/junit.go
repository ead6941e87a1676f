package plan

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	ID   string `xml:"id,attr,omitempty"`
	junitCounts
	Skipped int    `xml:"skipped,attr"`
	Time    string `xml:"time,attr"`
	// Properties is a pointer, or its empty parent would be written.
	Properties *[]junitProperty `xml:"properties>property"`
	Cases      []junitCase      `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    string        `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite for each report, with a test case for each step.
// A job that failed outside its steps, by a deadline for one, gets a case
// named "job" with the error, so that CI never shows it as green. A failed case's
// output has [Report.Explain] and attachments, whose paths are relative to the
// working directory if they are in it.
func WriteJUnit(w io.Writer, name string, reports ...*Report) error {
	all := junitSuites{Name: name}
	for _, report := range reports {
		suite := report.junit(name)
		all.Suites = append(all.Suites, suite)
		all.Tests += suite.Tests
		all.Failures += suite.Failures
		all.Errors += suite.Errors
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func (r *Report) junit(name string) junitSuite {
	seconds := func(millis int64) string { return fmt.Sprintf("%.3f", float64(millis)/1000) }
	suite := junitSuite{Name: cmp.Or(r.Name, name) + "." + r.browserName(), ID: r.JobID, Time: seconds(r.ElapsedMillis)}
	add := func(id string, millis int64, c junitCase) {
		c.Class, c.Name, c.Time = suite.Name, id, seconds(millis)
		suite.Cases = append(suite.Cases, c)
		suite.Tests++
	}
	for _, step := range r.Steps {
		var c junitCase
		c.File, c.Line = placeOf(step.Source)
		if step.PassedOver {
			suite.Skipped++
			c.Skipped = &junitMessage{Message: "passed over, as its element did not show"}
		} else if !step.OK {
			suite.Failures++
			c.Failure, c.Output = &junitMessage{Message: step.Error, Text: step.Error}, r.junitOutput(step.Pictures)
		}
		add(step.ID, step.ElapsedMillis, c)
	}
	for _, id := range r.Skipped {
		add(id, 0, junitCase{Skipped: &junitMessage{Message: "skipped by resume; it may have run"}})
	}
	for _, id := range r.NotRun {
		add(id, 0, junitCase{Skipped: &junitMessage{Message: "the job stopped before this step had an outcome"}})
	}
	suite.Skipped += len(r.Skipped) + len(r.NotRun)
	if !r.OK && suite.Failures == 0 {
		suite.Errors++
		add("job", 0, junitCase{Error: &junitMessage{Message: r.Error, Text: r.Error}, Output: r.junitOutput(nil)})
	}
	if r.Dashboard != "" {
		suite.Properties = &[]junitProperty{{"dashboard", r.Dashboard}}
	}
	return suite
}

var place = regexp.MustCompile(`^(.+?):(\d+)`)

func placeOf(source string) (file, line string) {
	if match := place.FindStringSubmatch(source); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// junitOutput explains the failure, and attaches the files that exist. GitLab shows only the first.
func (r *Report) junitOutput(pictures []string) string {
	// A page's text must not pass for an attachment, which CI would publish.
	text := strings.ReplaceAll(r.Explain(), "[[", "[ [")
	for _, path := range slices.Concat([]string{cmp.Or(r.Evidence, &Evidence{}).Screenshot}, pictures, []string{r.HTMLReport}) {
		if _, err := os.Stat(path); err == nil {
			text += "\n[[ATTACHMENT|" + relativeToWorkingDir(path) + "]]"
		}
	}
	return strings.TrimSpace(text)
}

func relativeToWorkingDir(path string) string {
	dir, _ := os.Getwd() // Rel fails without it
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}
