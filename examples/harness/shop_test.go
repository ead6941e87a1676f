package harness

import (
	"html/template"
	"net/http"
	"net/http/httptest"
	"testing"
)

var shopPage = template.Must(template.New("").Parse(`<!doctype html>
<meta name="viewport" content="width=device-width"><title>Shop</title>
{{if .Paid}}<p id="receipt">Thank you, {{.Email}}. We ship to {{.Country}}.</p>{{else}}
<h1>{{with .Email}}Welcome back, {{.}}{{else}}Welcome{{end}}</h1>
<form method="post">
  <p><label>Email <input name="email" type="email" required></label>
  <p><label>Country <select name="country"><option>Denmark<option>Norway</select></label>
  <p><label><input type="checkbox" onchange="form.pay.disabled = !checked"> Accept the terms</label>
  <p><button name="pay" disabled>Pay</button>
</form>{{end}}`))

// startShop serves the application under test, which remembers a customer by a cookie.
func startShop(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visit := struct {
			Paid           bool
			Email, Country string
		}{r.Method == http.MethodPost, r.FormValue("email"), r.FormValue("country")}
		if visit.Paid {
			http.SetCookie(w, &http.Cookie{Name: "customer", Value: visit.Email, HttpOnly: true})
		} else if cookie, err := r.Cookie("customer"); err == nil {
			visit.Email = cookie.Value
		}
		if err := shopPage.Execute(w, visit); err != nil {
			t.Log(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}
