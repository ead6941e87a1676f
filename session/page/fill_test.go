package page_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

var fillScenarios = []func(*scene){
	fillAnyText, fillReact, fillWebComponents, fillNeverBlursAnEmptyField, fillMaskedFields, fillRefusesWithoutTouching,
	fillWhoseKeysAreLost, fillAndSubmit, selectAndCheck, selectThatNavigates, formNamesTheFieldThatFailed, secretsStayHidden, secretsKeepToTheirOrigin, setFiles,
}

func fillAnyText(s *scene) {
	s.open(`<input id=line value=old><textarea id=area>old</textarea><div id=editor contenteditable>old <b>text</b></div>
		<input id=number type=number value=7><input id=date type=date><input id=range type=range>
		<script>heard=new Set;addEventListener("input",e=>heard.add(e.target.id+(e.isTrusted?"":"?")))</script>`)
	for _, field := range [][2]string{
		{"line", "é日本😀👩‍💻𠮷 <b>\"'"}, {"line", "\ue007 is no key"}, {"line", strings.Repeat("long ", 400)}, {"line", ""},
		{"area", "two\n\tlines"}, {"number", "-1.5"}, {"date", "2024-03-04"}, {"range", "30"},
	} {
		s.ok(s.Fill(s.ctx, page.CSS("#"+field[0]), field[1]))
		want, _ := json.Marshal(field[1])
		s.is(fmt.Sprintf("%s.value===%s", field[0], want), "true")
	}
	s.ok(s.Fill(s.ctx, page.CSS("#editor"), "new words"))
	s.is("[editor.textContent,...heard]", `["new words","line","area","number","date?","range?","editor"]`)
}

// bundle builds an application of testdata with the npm packages that it imports.
func (s *scene) bundle(file string, packages ...string) string {
	project := testenv.NodeProject(s, append(packages, "esbuild")...)
	modules := filepath.Join(project, "node_modules")
	cmd := exec.CommandContext(s.ctx, filepath.Join(modules, ".bin", "esbuild"), "--bundle", "--minify", filepath.Join("testdata", file))
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules)
	script, err := cmd.Output()
	s.ok(err)
	return "<script>" + string(script) + "</script>"
}

func fillReact(s *scene) {
	s.open(`<div id=root></div>` + s.bundle("react.jsx", "react", "react-dom"))
	s.ok(s.FillForm(s.ctx,
		page.Field{Target: page.Name("Name"), Value: "Ada 😀"}, page.Field{Target: page.Name("Born"), Value: "1815-12-10"},
		page.Field{Target: page.Name("Size"), Value: "Large"}, page.Field{Target: page.Name("Gift"), Value: "true"}))
	s.see(`{"name":"Ada 😀","born":"1815-12-10","size":"l","gift":true}`)
	s.ok(s.Fill(s.ctx, page.Name("Name"), ""))
	s.see(`{"name":"",`)
	s.fails(s.Fill(s.ctx, page.Name("Frozen"), "thawed"), page.ErrInputFailed, `"ice"`)
}

func fillWebComponents(s *scene) {
	s.open(`<sign-up></sign-up>` + s.bundle("lit.js", "lit"))
	s.ok(s.Fill(s.ctx, page.CSS("text-field"), "Grace"))
	s.ok(s.Click(s.ctx, page.Role("button", "Join now")))
	s.see("Welcome, Grace")
	s.ok(s.Fill(s.ctx, page.CSS("input"), "Ada"))
	want := "textbox \"Nickname\" value=\"Ada\"\nbutton \"Join now\"\ntext \"Welcome, Grace\""
	if got := withoutRefs(s.outline()); got != want {
		s.Errorf("outline:\n%s\nwant:\n%s", got, want)
	}
}

func fillNeverBlursAnEmptyField(s *scene) {
	s.open(`<input id=item value=milk autofocus onblur="saved.push(this.value)"><button>Done</button><script>saved=[]</script>`)
	s.ok(s.Fill(s.ctx, page.CSS("#item"), "oat milk"))
	s.ok(s.Click(s.ctx, page.Name("Done")))
	s.is(`[item.value,saved.includes("")]`, `["oat milk",false]`)
}

func fillMaskedFields(s *scene) {
	s.open(`<input id=phone oninput="this.value=this.value.replace(/\D/g,'').replace(/^(\d{3})(\d)/,'($1) $2').replace(/( \d{3})(\d)/,'$1-$2')">
		<input id=jumpy oninput="this.setSelectionRange(0,0)"><input id=upper oninput="this.value=this.value.toUpperCase()">`)
	s.ok(s.Fill(s.ctx, page.CSS("#phone"), "5551234567"))
	s.ok(s.Fill(s.ctx, page.CSS("#jumpy"), "12345"))
	s.is("[phone.value,jumpy.value]", `["(555) 123-4567","12345"]`)
	s.fails(s.Fill(s.ctx, page.CSS("#upper"), "quiet"), page.ErrInputFailed, `"QUIET"`)
}

func fillRefusesWithoutTouching(s *scene) {
	s.open(`<input id=fixed readonly value=a><input id=off disabled value=b><input id=number type=number value=3>
		<input id=short maxlength=3 value=d><input id=date type=date value=2020-01-02><button>Button</button>`)
	p := s.impatient()
	s.fails(p.Fill(s.ctx, page.CSS("#fixed"), "x"), page.ErrNotEditable, "read-only")
	s.fails(p.Fill(s.ctx, page.CSS("#off"), "x"), page.ErrDisabled)
	s.fails(p.Fill(s.ctx, page.CSS("button"), "x"), page.ErrNotEditable)
	s.fails(s.Fill(s.ctx, page.CSS("#number"), "12abc"), page.ErrInvalidInput)
	s.fails(s.Fill(s.ctx, page.CSS("#short"), "four"), page.ErrInvalidInput, "at most 3")
	s.fails(s.Fill(s.ctx, page.CSS("#short"), "a\nb"), page.ErrInvalidInput, "single line")
	s.fails(s.Fill(s.ctx, page.CSS("#date"), "03/04/2024"), page.ErrInvalidInput, "2024-03-04")
	s.is(`[...document.querySelectorAll("input")].map(i=>i.value)`, `["a","b","3","d","2020-01-02"]`)
}

func fillWhoseKeysAreLost(s *scene) {
	s.only(browsertest.Chromium, browsertest.Android, browsertest.IOS)
	s.open(`<input id=field value=old><input id=word type=password>`)
	s.hub.Inject(webdrivertest.Fault{Command: "POST /session/*/element/*/value", NotRun: true, Times: -1})
	s.ok(s.Fill(s.ctx, page.CSS("#field"), "new"))
	s.is("field.value", `"new"`)
	s.fails(s.Fill(s.ctx, page.CSS("#word"), "hunter2!", page.Secret(s.site)), page.ErrInputFailed, "0 characters")
}

func fillAndSubmit(s *scene) {
	s.open(`<form action="` + s.serve("results") + `"><input name=q aria-label=Search></form>`)
	s.ok(s.Fill(s.ctx, page.Name("Search"), "lamp", page.Submit()))
	s.ok(errOf(s.Wait(s.ctx, page.Target{}, page.HasURL("?q=lamp"))))
}

func selectAndCheck(s *scene) {
	s.open(`<select id=land onchange="changes++"><option value=dk>Denmark<option value=no>Norway<option disabled>Atlantis</select>
		<label><input type=checkbox id=terms onchange="changes++"> I accept <a href="/elsewhere">the terms and conditions</a></label>
		<label style="display:block;padding:9px"><input type=radio name=r id=express style="display:none"> Express</label>
		<div role=switch aria-checked=false id=dark onclick="this.setAttribute('aria-checked','true')">Dark</div>
		<input type=checkbox id=stuck onclick="return false"><script>changes=0</script>`)
	s.ok(s.Select(s.ctx, page.CSS("#land"), "Norway"))
	s.ok(s.Select(s.ctx, page.CSS("#land"), "no"))
	s.fails(s.impatient().Select(s.ctx, page.CSS("#land"), "Peru"), page.ErrNoSuchElement, `"Denmark", "Norway"`)
	s.fails(s.impatient().Select(s.ctx, page.CSS("#land"), "Atlantis"), page.ErrDisabled)
	for range 2 {
		s.ok(s.Check(s.ctx, page.CSS("#terms")))
	}
	s.ok(s.Check(s.ctx, page.Role("radio", "Express")))
	s.ok(s.Check(s.ctx, page.Role("switch", "Dark")))
	s.is("[land.value,terms.checked,express.checked,changes]", `["no",true,true,2]`)
	s.ok(s.Uncheck(s.ctx, page.CSS("#terms")))
	s.is("terms.checked", "false")
	s.fails(s.Uncheck(s.ctx, page.CSS("#express")), page.ErrInvalidInput)
	s.fails(s.impatient().Check(s.ctx, page.CSS("#stuck")), page.ErrInputFailed)
}

func selectThatNavigates(s *scene) {
	const menu = `<select onchange="location.search+='&'+this.value"><option>name<option>price</select>`
	address := s.open(menu)
	s.ok(s.Select(s.ctx, page.CSS("select"), "price"))
	s.ok(errOf(s.Wait(s.ctx, page.CSS("select"), page.HasURL("price"))))
	s.is("location.href", `"`+address+`?&price"`)
}

func formNamesTheFieldThatFailed(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<input type=checkbox id=same><select id=land onchange="same.checked=false"><option>A<option>B</select>`)
	s.fails(s.impatient().FillForm(s.ctx, page.Field{Target: page.CSS("#same"), Value: "true"}, page.Field{Target: page.CSS("#land"), Value: "B"}),
		page.ErrInputFailed, "field 1 of 2")
	s.fails(s.FillForm(s.ctx, page.Field{Target: page.CSS("#land"), Value: "A"}, page.Field{Target: page.CSS("#same"), Value: "yes"}),
		page.ErrInvalidInput, "field 2 of 2")
}

func secretsStayHidden(s *scene) {
	s.open(`<input id=a type=password value=prefilled-one><button onclick="a.type='text'">Show</button>
		<span id=slot><input id=b type=password value=prefilled-two></span>
		<button onclick="slot.innerHTML='<input value='+b.value+'>'">Swap</button>
		<input autocomplete=cc-number value=4111111111111111><input autocomplete=one-time-code value=987654>
		<label><input type=checkbox> Remember <input type=password value=prefilled-three></label>
		<input id=c type=password oninput="echo.textContent=document.title=this.value"><p id=echo></p>`)
	s.ok(s.Click(s.ctx, page.Name("Show")))
	s.ok(s.Click(s.ctx, page.Name("Swap")))
	s.ok(s.Fill(s.ctx, page.CSS("#c"), "typed-just-now"))
	snapshot, err := s.Snapshot(s.ctx, 0)
	s.ok(err)
	everything := fmt.Sprint(s.outline(), snapshot, s.State(), errOf(s.Wait(s.ctx, page.CSS("#a"), page.HasText("x"), page.Within(time.Millisecond))))
	s.lacks(everything, "prefilled", "4111", "987654", "typed-just-now")
	s.has(everything, "textbox filled", "<redacted>")
}

func secretsKeepToTheirOrigin(s *scene) {
	const secret = "s3cret-välue"
	field := `<input id=field aria-label=Token>`
	s.open(field + `<iframe id=other src="` + foreign(s.serve(field)) + `"></iframe>`)
	sent := s.requests(func() {
		s.fails(s.Fill(s.ctx, page.Name("Token"), secret, page.Secret(foreign(s.site))), page.ErrSecretOrigin, s.site)
		if !s.on(browsertest.IOS) {
			s.fails(s.Fill(s.ctx, page.Name("Token").In("#other"), secret, page.Secret(s.site)), page.ErrSecretOrigin)
		}
	})
	for _, request := range sent {
		s.lacks(string(request.Body), "s3cret")
	}
	s.ok(s.Fill(s.ctx, page.Name("Token"), secret, page.Secret(s.site+"/")))
	s.is("[field.value.length,field.value]", `[12,"<redacted>"]`)
	s.has(s.outline(), `textbox "Token" filled`)
	if !s.on(browsertest.IOS) {
		s.ok(s.Fill(s.ctx, page.Name("Token").In("#other"), secret, page.Secret(foreign(s.site))))
		s.is("field.value.length", "12")
	}
}

func setFiles(s *scene) {
	s.open(`<input type=file id=many multiple hidden><input type=file id=one onchange="this.value=''">`)
	dir := s.TempDir()
	notes, photo := filepath.Join(dir, "nötes 1.txt"), filepath.Join(dir, "photo.png")
	s.ok(os.WriteFile(notes, []byte("hello"), 0o600))
	s.ok(os.WriteFile(photo, []byte("png"), 0o600))
	files, err := s.SetFiles(s.ctx, page.CSS("#many"), notes, photo)
	if want := []page.File{{"nötes 1.txt", 5, "text/plain"}, {"photo.png", 3, "image/png"}}; err != nil || !slices.Equal(files, want) {
		s.Fatalf("SetFiles = %v, %v", files, err)
	}
	s.ok(errOf(s.SetFiles(s.ctx, page.CSS("#many"), notes)))
	s.is("many.files.length", "1")
	s.ok(errOf(s.SetFiles(s.ctx, page.CSS("#one"), photo)))
	s.fails(errOf(s.SetFiles(s.ctx, page.CSS("#one"), notes, photo)), page.ErrInvalidInput, "one file")
	s.fails(errOf(s.SetFiles(s.ctx, page.CSS("#one"), dir)), page.ErrInvalidInput, "regular file")
}
