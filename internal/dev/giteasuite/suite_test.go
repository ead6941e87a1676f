package giteasuite

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/horizon-browser/sdk/session/page"
)

var tests = []func(*visitor){
	signInAfterAMistake, createARepository, fileAnIssue, filterTheIssues, closeOneOfTheList, renameAnIssue, tickATask,
	labelAnIssue, deleteALabel, uploadAFile, downloadAFile, starInAnotherTab, moveACard, readItInGerman,
}

var (
	issueRows   = page.CSS("#issue-list > .flex-item")
	issueTitles = issueRows.Find(page.CSS(".issue-title"))
)

func signInAfterAMistake(v *visitor) {
	v.openAsStranger("/user/login")
	v.signIn("wrong-password")
	v.expect(page.CSS(".flash-error"), page.TextIs("Username or password is incorrect."))
	v.expect(page.Role("textbox", "Username").Partial(), page.HasValue(user))
	v.signIn(password)
	v.expect(page.Role("main", "Dashboard").Partial())
}

func createARepository(v *visitor) {
	v.visit("/repo/create")
	private := page.Role("checkbox", "Make repository private")
	v.expect(private, page.Not(page.Checked()))
	v.ok(v.FillForm(v.ctx,
		page.Field{Target: page.Role("textbox", "Repository Name").Partial(), Value: v.repo},
		page.Field{Target: page.Role("textbox", "Description"), Value: "Blåbær & <b>"},
		page.Field{Target: private, Value: "true"},
	))
	v.equal(must(v.IsChecked(v.ctx, private))(v), true)
	v.click(page.Role("button", "Create Repository"))
	v.expect(page.Role("heading", "Quick Guide"), page.HasURL(v.path()))
	v.equal(v.stored("", "description"), "Blåbær & <b>")
	v.equal(v.stored("", "private"), true)
}

func fileAnIssue(v *visitor) {
	v.newRepo()
	v.visit(v.path() + "/issues/new")
	editor, comment := page.Role("textbox", "Leave a comment"), page.Role("button", "Comment")
	v.ok(v.Fill(v.ctx, page.Role("textbox", "Title"), "It leaks"))
	v.ok(v.Fill(v.ctx, editor, "From the **roof**"))
	v.click(page.Role("button", "Create Issue"))
	v.expect(page.Role("heading", "It leaks #1"))
	v.expect(comment, page.Not(page.Enabled()))
	v.ok(v.Fill(v.ctx, editor, "Still"))
	v.click(comment)
	v.expect(page.Role("article", ""), page.HasCount(2))
	v.equal(must(v.Texts(v.ctx, page.Role("article", "")))(v), []string{"From the roof", "Still"})
	v.equal(v.storedList("/issues/1/comments", "body"), []string{"Still"})
}

func filterTheIssues(v *visitor) {
	v.newRepo("Red door", "Blue door", "Red roof")
	v.visit(v.path() + "/issues")
	v.equal(must(v.Count(v.ctx, issueRows))(v), 3)
	v.click(page.Role("menu", "Sort"))
	v.click(page.Role("menuitem", "Oldest"))
	v.expect(issueTitles.Nth(0), page.TextIs("Red door"))
	v.equal(must(v.Texts(v.ctx, issueTitles))(v), []string{"Red door", "Blue door", "Red roof"})
	v.expect(issueRows.WithText("Red"), page.HasCount(2))
	v.expect(issueTitles.Nth(-1), page.HasAttribute("href", v.path()+"/issues/3"))
}

func closeOneOfTheList(v *visitor) {
	v.newRepo("Keep", "Finish")
	v.visit(v.path() + "/issues")
	v.ok(v.Check(v.ctx, issueRows.WithText("Finish").Find(page.Role("checkbox", ""))))
	v.click(page.Role("button", "Close"))
	v.expect(issueRows, page.HasCount(1))
	v.equal(v.storedList("/issues?state=closed", "title"), []string{"Finish"})
}

func renameAnIssue(v *visitor) {
	v.newRepo("Old name")
	v.visit(v.path() + "/issues/1")
	v.click(page.Role("button", "Edit"))
	title := page.CSS("#issue-title-editor").Find(page.Role("textbox", ""))
	v.equal(must(v.Value(v.ctx, title))(v), "Old name")
	v.ok(v.Fill(v.ctx, title, "New name", page.Submit()))
	v.expect(page.CSS("h1"), page.TextMatches(regexp.MustCompile(`^New name #\d+$`)))
	v.equal(v.stored("/issues/1", "title"), "New name")
}

func tickATask(v *visitor) {
	v.newRepo("Tasks")
	v.visit(v.path() + "/issues/1")
	second := page.Role("listitem", "").WithText("second").Find(page.Role("checkbox", ""))
	v.ok(v.Check(v.ctx, second))
	v.expect(second, page.Checked(), page.Enabled()) // Gitea disables it while it saves.
	v.equal(v.stored("/issues/1", "body"), "- [ ] first\r\n- [x] second")
}

func labelAnIssue(v *visitor) {
	v.newRepo("Unsorted")
	v.create("/labels", object{"name": "bug", "color": "#ee0701"})
	v.create("/labels", object{"name": "docs", "color": "#0075ca"})
	v.visit(v.path() + "/issues/1")
	labels := page.Role("combobox", "").WithText("Labels")
	v.click(labels)
	v.click(labels.Find(page.Name("docs")))
	v.click(page.Role("heading", "Unsorted").Partial()) // Closing the menu saves it.
	v.expect(page.CSS(".timeline-item.event"), page.HasText("added the"))
	v.equal(v.storedList("/issues/1/labels", "name"), []string{"docs"})
}

func deleteALabel(v *visitor) {
	v.newRepo()
	v.create("/labels", object{"name": "bug", "color": "#ee0701"})
	v.create("/labels", object{"name": "docs", "color": "#0075ca"})
	v.visit(v.path() + "/labels")
	remove, rows := page.Role("link", "Delete"), page.CSS(".issue-label-list").Find(page.Role("listitem", ""))
	v.equal(errors.Is(v.Click(v.ctx, remove), page.ErrAmbiguousTarget), true)
	v.click(rows.WithText("docs").Find(remove))
	v.click(page.Role("button", "Confirm"))
	v.expect(rows, page.HasCount(1))
	v.equal(v.storedList("/labels", "name"), []string{"bug"})
}

func uploadAFile(v *visitor) {
	v.newRepo()
	file := filepath.Join(v.TempDir(), "notes.txt")
	v.ok(os.WriteFile(file, []byte("hello"), 0o600))
	v.visit(v.path() + "/_upload/main")
	must(v.SetFiles(v.ctx, page.Role("button", "Drop files").Partial(), file))(v)
	v.expect(page.CSS(".dz-success"))
	v.click(page.Role("button", "Commit Changes"))
	v.expect(page.CSS("#repo-files-table").Find(page.Role("link", "notes.txt")))
	v.equal(v.stored("/contents/notes.txt", "content"), "aGVsbG8=")
}

func downloadAFile(v *visitor) {
	v.newRepo()
	v.visit(v.path() + "/src/branch/main/README.md")
	file, err := v.Download(v.ctx, page.Role("link", "Download file"))
	if v.Session() != nil {
		v.equal(errors.Is(err, page.ErrUnsupported), true)
		return
	}
	v.ok(err)
	v.equal(file.FileName, "README.md")
	v.equal(string(must(os.ReadFile(file.Path))(v)), "# "+v.repo+"\n\n")
}

func starInAnotherTab(v *visitor) {
	v.newRepo()
	v.visit(v.path())
	must(v.OpenTab(v.ctx, v.gitea.url+v.path()))(v)
	v.click(page.Role("button", "Star"))
	v.expect(page.Role("button", "Unstar"))
	v.ok(v.CloseTab(v.ctx, ""))
	v.expect(page.Role("button", "Star"))
	v.ok(v.Reload(v.ctx))
	v.equal(must(v.Text(v.ctx, page.CSS(`a[href$="/stars"]`)))(v), "1")
	v.equal(v.stored("", "stars_count"), 1.0)
}

func moveACard(v *visitor) {
	v.newRepo("Paint it")
	v.visit(v.path() + "/projects/new")
	v.ok(v.Fill(v.ctx, page.Role("textbox", "Title"), "Board"))
	v.click(page.Role("combobox", "Select a project template").Partial())
	v.click(page.Role("option", "Basic Kanban"))
	v.click(page.Role("button", "Create Project"))
	board, _, err := v.Attribute(v.ctx, page.Role("link", "Board"), "href")
	v.ok(err)

	v.visit(v.path() + "/issues/new?project=" + filepath.Base(board))
	v.ok(v.Fill(v.ctx, page.Role("textbox", "Title"), "Sand it"))
	v.click(page.Role("button", "Create Issue"))
	v.expect(page.Target{}, page.HasURL("/projects/"))
	toDo, card := page.CSS(".project-column").WithText("To Do"), page.CSS(".issue-card")
	v.ok(v.Drag(v.ctx, card, toDo.Find(page.CSS(".cards"))))
	v.expect(toDo.Find(page.CSS(".project-column-issue-count")), page.TextIs("1"))
	v.expect(toDo.Find(card), page.HasText("Sand it"))
}

func readItInGerman(v *visitor) {
	err := v.SetSurroundings(v.ctx, page.Surroundings{Locale: "de-DE"})
	if v.Session() != nil {
		v.equal(errors.Is(err, page.ErrUnsupported), true)
		return
	}
	v.ok(err)
	v.openAsStranger("/user/login")
	v.expect(page.Role("button", "Anmelden"), page.HasTitle("Anmelden - Gitea: Git with a cup of tea"))
}
