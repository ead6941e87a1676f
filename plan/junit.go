package plan

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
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
	Skipped int         `xml:"skipped,attr"`
	Time    string      `xml:"time,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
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
// named "job" with the error, so that CI never shows it as green.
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
		if !step.OK {
			suite.Failures++
			c.Failure = &junitMessage{Message: step.Error, Text: step.Error}
			if r.Evidence != nil && r.Evidence.Screenshot != "" {
				c.Output = "[[ATTACHMENT|" + r.Evidence.Screenshot + "]]" // Jenkins and GitLab show it
			}
		}
		add(step.ID, step.ElapsedMillis, c)
	}
	for _, id := range r.Skipped {
		add(id, 0, junitCase{Skipped: &junitMessage{Message: "skipped by resume; it may have run"}})
	}
	for _, id := range r.NotRun {
		add(id, 0, junitCase{Skipped: &junitMessage{Message: "the job stopped before this step had an outcome"}})
	}
	suite.Skipped = len(r.Skipped) + len(r.NotRun)
	if !r.OK && suite.Failures == 0 {
		suite.Errors++
		add("job", 0, junitCase{Error: &junitMessage{Message: r.Error, Text: r.Error}})
	}
	return suite
}
