package goal

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
)

var (
	endings = []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".txt", ".md", ".html", ".xml", ".yaml", ".yml"}
	// word takes a quoted file name, spaces and all, for one word.
	word = regexp.MustCompile(`(?:"[^"\n]+\.\w+"|'[^'\n]+\.\w+'|“[^“”\n]+\.\w+”|` + "`[^`\n]+\\.\\w+`" + `)\S*|\S+`)
	verb = regexp.MustCompile(`(?i)(?:^|[,;:(])(save|write|output|export):?$`)
	// fileLike leaves out numbers and mail addresses.
	fileLike = regexp.MustCompile(`^[^@]+\.[A-Za-z]\w*$`)
	// address is a URL, with or without its scheme.
	address = regexp.MustCompile(`://|^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?/`)
	// leadsToPage are the words after which "to a.html" is a place, and no file.
	leadsToPage = []string{"go", "going", "navigate", "browse", "back", "return", "proceed", "continue", "switch", "link", "links", "reply"}
)

// namedFile returns the file that a goal's words ask for, or "".
func namedFile(words []string) (string, error) {
	end := len(words)
	for i, w := range slices.Backward(words) {
		match := verb.FindStringSubmatch(w)
		if match == nil {
			continue
		}
		for _, at := range objects(words[i:end]) {
			name := bare(words[i+at])
			// A goal that ends in "to NAME" means a file, even one that is not allowed.
			meant := i+at == len(words)-1 && (at == 2 || at > 2 && fileLike.MatchString(name))
			switch {
			case name == "" || address.MatchString(name):
			case (usable(name) || meant) && !confined(name):
				return "", fault.Errorf(ErrInvalid, "cannot save to %s: name a relative path inside the working directory", name)
			case usable(name):
				return name, nil
			case meant && fileLike.MatchString(name) && strings.EqualFold(match[1], "save"):
				return "", fault.Errorf(ErrInvalid, "cannot save to %s: the name must end in one of %s", name, strings.Join(endings, " "))
			}
		}
		end = i
	}
	return "", nil
}

// objects returns where a name may stand in words that open with a verb: after
// each "to" or "as" of that sentence, and failing those directly after the verb.
func objects(words []string) (at []int) {
	for i := 1; i < len(words)-1; i++ {
		w := strings.TrimSuffix(strings.ToLower(words[i]), ":")
		if w == "then" || strings.TrimRight(w, ".;!?") != w {
			break
		}
		if (w == "to" || w == "as") && !slices.Contains(leadsToPage, strings.ToLower(words[i-1])) {
			at = append(at, i+1)
		}
	}
	if len(words) > 1 {
		at = append(at, 1)
	}
	return at
}

// unwritten has a note for each file in a goal's words other than the chosen one.
func unwritten(words []string, chosen string) (notes []string) {
	const most = 5
	for _, w := range words {
		name := bare(w)
		if name == chosen || !usable(name) || address.MatchString(name) {
			continue
		}
		note := fmt.Sprintf(`%.200s is not written: a goal has one file, the one after its last "save to"`, name)
		if len(notes) < most && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

func bare(word string) string {
	return strings.TrimLeft(strings.TrimRight(word, "\"'`”.,;:!?)"), "\"'`“(")
}

func usable(name string) bool { return slices.Contains(endings, strings.ToLower(filepath.Ext(name))) }

// confined judges a name by the rules of every system, so that a goal means the same on each.
func confined(name string) bool {
	parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	return filepath.IsLocal(name) && parts[0] != "" && !slices.Contains(parts, "..") &&
		!strings.HasPrefix(name, "~") && !strings.HasSuffix(parts[0], ":")
}
