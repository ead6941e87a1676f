package widgets

import (
	"strconv"
	"strings"
)

// editor is for a page whose held() gives the text of the editor's model, which starts as two lines.
func editor(name string) uses {
	replace := func(texts ...string) func(*user) {
		return func(u *user) {
			for _, text := range texts {
				u.fill("textbox", name, text)
				u.state("held()", strconv.Quote(text))
			}
		}
	}
	return uses{
		"words": replace("new words", "Blåbær 😀"),
		"lines": replace("one\ntwo\n\nfour"),
		"long":  replace(strings.Repeat("many words ", 40) + "end"),
		"empty": replace("", "again"),
	}
}

var quill = func() uses {
	all := editor("Story")
	all["toolbar"] = func(u *user) {
		u.fill("textbox", "Story", "Title")
		u.click("button", "list: bullet")
		u.state("quill.getContents().ops", `[{"insert":"Title"},{"attributes":{"list":"bullet"},"insert":"\n"}]`)
	}
	return all
}()
