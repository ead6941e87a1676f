package harness

import (
	"crypto/rand"
	"encoding/csv"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// This file is the application under test.

const shopPassword = "horse-battery-9"

var prices = map[string]int{"Lamp": 40, "Desk": 200}

var pages = template.Must(template.New("head").Parse(`<!doctype html><meta name="viewport" content="width=device-width"><title>Shop</title>
{{define "home"}}{{template "head"}}<h1>Welcome back</h1>{{end}}
{{define "login"}}{{template "head"}}<h1>Sign in</h1>{{if .}}<p role="alert">That did not match.</p>{{end}}
<form method="post">
  <p><label>Email <input name="email" type="email" value="{{.}}"></label>
  <p><label>Password <input name="password" type="password"></label>
  <p><button>Sign in</button>
</form>{{end}}
{{define "book"}}{{template "head"}}<h1>Orders</h1>
<table><tbody>{{range $i, $order := .Orders}}
  <tr><th scope="row">{{.Recipient}}<td>{{.Item}}<td><form method="post"><button name="cancel" value="{{$i}}">Cancel</button></form>
{{end}}</table>
<p>Total: <b data-testid="total">{{.Total}}</b> <a href="?export">Export</a>
<form method="post">
  <p><label>Recipient <input name="recipient" required></label>
  <p><label>Item <select name="what"><option>Desk<option>Lamp</select></label>
  <p><label><input type="checkbox" onchange="form.place.disabled = !checked"> Accept the terms</label>
  <p><button name="place" disabled>Place order</button>
</form>{{end}}`))

type shop struct {
	*http.ServeMux
	session string
}

func newShop() *shop {
	s := &shop{http.NewServeMux(), rand.Text()}
	s.HandleFunc("/{$}", s.private(func(w http.ResponseWriter, _ *http.Request) { show(w, "home", nil) }))
	s.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("password") != shopPassword {
			show(w, "login", r.PostFormValue("email"))
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: s.session, Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	return s
}

func (s *shop) private(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err != nil || cookie.Value != s.session {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		next(w, r)
	}
}

func show(w http.ResponseWriter, name string, data any) {
	if err := pages.ExecuteTemplate(w, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

type order struct{ Recipient, Item string }

// A book is a list of orders. Each test makes its own, so tests can share a login and run at once.
type book struct {
	path string

	mu   sync.Mutex
	list []order
}

func (s *shop) newBook(orders ...order) *book {
	b := &book{path: "/books/" + rand.Text(), list: orders}
	s.HandleFunc("GET "+b.path, s.private(b.show))
	s.HandleFunc("POST "+b.path, s.private(b.change))
	return b
}

func (b *book) orders() []order {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.list)
}

func (b *book) show(w http.ResponseWriter, r *http.Request) {
	view := struct {
		Orders []order
		Total  int
	}{Orders: b.orders()}
	var rows [][]string
	for _, o := range view.Orders {
		view.Total, rows = view.Total+prices[o.Item], append(rows, []string{o.Recipient, o.Item})
	}
	if !r.URL.Query().Has("export") {
		show(w, "book", view)
		return
	}
	w.Header().Set("Content-Disposition", `attachment; filename="orders.csv"`)
	_ = csv.NewWriter(w).WriteAll(rows) // It fails only if the browser has gone.
}

func (b *book) change(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i, err := strconv.Atoi(r.FormValue("cancel")); err != nil {
		b.list = append(b.list, order{r.FormValue("recipient"), r.FormValue("what")})
	} else if 0 <= i && i < len(b.list) {
		b.list = slices.Delete(b.list, i, i+1)
	}
	http.Redirect(w, r, b.path, http.StatusSeeOther)
}
