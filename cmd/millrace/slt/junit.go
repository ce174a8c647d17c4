package slt

import (
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a report with a test case for each file. A record would make a poor one, since its only name is a
// line number, which changes. A character that XML cannot hold becomes U+FFFD.
func WriteJUnit(w io.Writer, outcomes []Outcome) error {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	suite := junitSuite{Name: "millrace test", Tests: len(outcomes)}
	var total time.Duration
	for _, o := range outcomes {
		c := junitCase{Name: filepath.Base(o.Path), Class: filepath.Dir(o.Path), File: o.Path, Time: seconds(o.Elapsed)}
		if len(o.Failures) > 0 {
			var lines []string
			for _, f := range o.Failures {
				lines = append(lines, f.Lines()...)
			}
			c.Failure = &junitFailure{Message: lines[0], Text: strings.Join(lines, "\n")}
			suite.Failures++
		}
		suite.Cases, total = append(suite.Cases, c), total+o.Elapsed
	}
	suite.Time = seconds(total)
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}
