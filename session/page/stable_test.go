package page_test

import (
	"encoding/json"
	"fmt"

	"github.com/horizon-browser/sdk/session/page"
)

func stableTargetsSurviveAReordering(s *scene) {
	s.open(`<button data-x=0 data-testid=pay>Pay</button>
		<ul><li>Milk <button>Delete</button><li>Bread <button data-x=1>Delete</button></ul>
		<table><tr><td>1<td>Tea<td><button data-testid=row-1>Edit</button><td><input type=checkbox data-x=2>
			<tr><td>2<td>Rice<td><button data-x=3 data-testid=row-2>Edit</button><td><input type=checkbox></table>
		<ol><li>Jam jar <a href=#>More</a><li>Jam <a href=# data-x=4>More</a></ol>
		<div><div class=card><h3>Lamp</h3><button>Add</button></div><div class=card><h3>Desk</h3><button data-x=5>Add</button></div></div>
		<section><fieldset><legend>Billing</legend><input aria-label=City></fieldset><fieldset><legend>Delivery</legend><input aria-label=City data-x=6></fieldset></section>
		<label>PIN <input data-x=7 data-testid=code></label>
		<p><button>Same</button><button data-x=8>Same</button></p>
		<div><div class=issue><b>Leak</b><div class=by>opened <time>5 minutes ago</time> by <a href=#>ada</a></div></div>
			<div class=issue><b>Crash</b><div class=by>opened <time>9 minutes ago</time> by <a href=# data-x=9>ada</a></div></div></div>`)
	wants := []string{
		`{"test_id":"pay"}`,
		`{"role":"button","name":"Delete","within":{"role":"listitem","has_text":"Bread"}}`,
		`{"role":"checkbox","within":{"role":"row","has_text":"Tea"}}`,
		`{"role":"button","name":"Edit","within":{"role":"row","has_text":"Rice"}}`,
		`{"role":"link","name":"More","within":{"role":"listitem","has_text":"Jam More"}}`,
		`{"role":"button","name":"Add","within":{"selector":"div.card","has_text":"Desk"}}`,
		`{"role":"textbox","name":"City","within":{"role":"group","name":"Delivery"}}`,
		`{"role":"textbox","name":"PIN"}`,
		`{"selector":"p:nth-child(8)\u003ebutton:nth-child(2)"}`,
		`{"role":"link","name":"ada","within":{"selector":"div.issue","has_text":"Crash"}}`,
	}
	var targets []page.Target
	for i, want := range wants {
		target, err := s.StableTarget(s.ctx, page.CSS(fmt.Sprintf(`[data-x="%d"]`, i)))
		if got, _ := json.Marshal(target); err != nil || string(got) != want {
			s.Errorf("got %s, %v; want %s", got, err, want)
		}
		targets = append(targets, target)
	}
	s.is(`[...document.querySelectorAll("ul,tbody,ol,body>div,section")].map((list) => list.append(list.firstElementChild)).length`, "6")
	for i, target := range targets {
		if got, err := page.Call[int](s.ctx, s.Page, target, "(el) => +el.dataset.x"); err != nil || got != i {
			s.Errorf("%s is now element %d, %v", target, got, err)
		}
	}
}
