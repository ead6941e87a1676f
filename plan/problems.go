package plan

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/spelling"
)

const maxProblems = 20

// source is the text of a plan. One without a name was generated, so its
// positions would mean nothing to the user.
type source struct {
	name  string
	text  []byte
	steps map[string]*node // by id
	// For a flow, text is what it was compiled to, and explain places a message in its own files.
	flow    *compiledFlow
	explain func(offset int, message string) string
}

// problems collects what is wrong with a plan, so that one run reports it all.
type problems struct {
	source *source
	lines  []string
	more   bool
}

// add records a problem at a node of the source, which may be nil.
func (p *problems) add(at *node, format string, args ...any) {
	if len(p.lines) == maxProblems {
		p.more = true
		return
	}
	message := fmt.Sprintf(format, args...)
	if at != nil && p.source.explain != nil {
		message = p.source.explain(at.offset, message)
	} else if at != nil && p.source.name != "" {
		before := p.source.text[:at.offset]
		line := 1 + bytes.Count(before, []byte("\n"))
		column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
		message = fmt.Sprintf("%s:%d:%d: %s", p.source.name, line, column, message)
	}
	p.lines = append(p.lines, message)
}

func (p *problems) err() error {
	if len(p.lines) == 0 {
		return nil
	}
	message := strings.Join(p.lines, "\n")
	if p.more {
		message += "\nand more"
	}
	return fault.Errorf(ErrInvalid, "%s", message)
}

func stepLabel(index int, id string) string {
	if !isName(id) {
		return fmt.Sprintf("step %d", index+1)
	}
	return fmt.Sprintf("step %d (%s)", index+1, id)
}

// hint ends a message about an unknown name with what could stand there.
func hint(unknown string, known []string) string {
	if nearest := spelling.Nearest(unknown, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > maxVariables {
		return ""
	}
	return "; choose from " + strings.Join(known, ", ")
}
