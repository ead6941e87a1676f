package page_test

import (
	"fmt"
	"strings"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
)

// These are habits of real sites that a naive check gets wrong.
var awkwardScenarios = []func(*scene){
	usedTextIsNotSentAgain, maskMayNotChangeAnAmount, redrawnControls, readOnlyUntilFocused,
	clickAvoidsInnerControls, clickOddBoxes, modalHidesThePage, outlineDoesNotMislead, longSelectIsFolded,
}

func usedTextIsNotSentAgain(s *scene) {
	s.open(clickLog + `<input id=code oninput="if(value.length==6){log.push(value);value=''}">
		<input id=tags oninput="if(value.includes(',')){log.push(value);value=''}">
		<input id=voucher oninput="value=value.toUpperCase();if(value.length==4)log.push(value)">`)
	s.fails(s.Fill(s.ctx, page.CSS("#code"), "123456"), page.ErrInputFailed, "already used")
	s.fails(s.Fill(s.ctx, page.CSS("#tags"), "a,blue"), page.ErrInputFailed, `"blue"`)
	s.fails(s.Fill(s.ctx, page.CSS("#voucher"), "ab12"), page.ErrInputFailed, `"AB12"`)
	s.is("log", `["123456","a,","AB12"]`)
}

func maskMayNotChangeAnAmount(s *scene) {
	s.open(`<input id=cents oninput="value='$'+(value.replace(/\D/g,'')/100).toFixed(2)">
		<input id=whole oninput="value='$'+(+value.replace(/\D/g,'')).toLocaleString('en-US')">
		<input id=day oninput="value=value.replace(/^(\d\d)(\d\d)(\d\d)$/,'$1.$2.$3')">`)
	s.fails(s.Fill(s.ctx, page.CSS("#cents"), "1250"), page.ErrInputFailed, `"$12.50"`)
	s.ok(s.Fill(s.ctx, page.CSS("#cents"), "1250.00"))
	s.ok(s.Fill(s.ctx, page.CSS("#whole"), "1250"))
	s.ok(s.Fill(s.ctx, page.CSS("#day"), "040324"))
	s.is("[cents.value,whole.value,day.value]", `["$1250.00","$1,250","04.03.24"]`)
}

func redrawnControls(s *scene) {
	s.open(`<p onclick="innerHTML='<input type=checkbox checked>'"><input id=native type=checkbox></p>
		<p onclick="innerHTML='<b role=switch aria-checked=true>Dark</b>'"><b role=switch aria-checked=false>Dark</b></p>`)
	s.ok(s.Check(s.ctx, page.CSS("#native")))
	s.fails(s.Check(s.ctx, page.Name("Dark")), page.ErrOutcomeUnknown, "replaced")
}

func readOnlyUntilFocused(s *scene) {
	s.open(`<input id=user readonly onfocus="readOnly=false">`)
	s.ok(s.Fill(s.ctx, page.CSS("#user"), "ada"))
	s.is("user.value", `"ada"`)
}

func clickAvoidsInnerControls(s *scene) {
	const centred = `style="width:300px;height:80px;display:grid;place-items:center;position:relative"`
	s.open(clickLog + `<div id=card ` + centred + `><i style="position:absolute;top:0;right:0">A</i><button id=remove>Delete</button></div>
		<div id=wrapper ` + centred + `><button id=wrapped>Go</button></div>`)
	s.ok(s.Click(s.ctx, page.CSS("#wrapper")))
	s.ok(s.Click(s.ctx, page.CSS("#card")))
	s.is("log", `["wrapped","card"]`)
}

func clickOddBoxes(s *scene) {
	s.open(clickLog + `<a href=#a><div id=block>Block</div></a>
		<a href=#b style="display:contents"><span id=contents>Contents</span></a>
		<div style="height:30px"><a href=#c><div id=floated style="float:left">Floated</div></a></div>
		<style>@keyframes pulse{to{transform:scale(1.3)}}</style>
		<button id=pulsing style="animation:pulse .4s infinite alternate linear;width:200px;height:50px;margin:50px">Pulsing</button>
		<div id=late style="opacity:0;margin-top:300vh"><button id=faded>Faded</button></div>
		<script>new IntersectionObserver(([e])=>late.style.opacity=+e.isIntersecting).observe(late)</script>`)
	for _, name := range []string{"Block", "Contents", "Floated", "Pulsing", "Faded"} {
		s.ok(s.Click(s.ctx, page.Name(name)))
	}
	s.is("log", `["block","contents","floated","pulsing","faded"]`)
}

func modalHidesThePage(s *scene) {
	s.open(clickLog + `<button id=behind>Save</button><dialog id=ask><button id=front onclick="ask.close()">Save</button></dialog><script>ask.showModal()</script>`)
	if got := withoutRefs(s.outline()); got != "dialog\n button \"Save\"" {
		s.Errorf("outline:\n%s", got)
	}
	s.ok(s.Click(s.ctx, page.Role("button", "Save")))
	s.ok(s.Click(s.ctx, page.Role("button", "Save")))
	s.is("log", `["front","behind"]`)
}

func outlineDoesNotMislead(s *scene) {
	s.open(clickLog + `<p><del>$20</del> $10<sup>99</sup></p><div hidden=until-found>Folded</div><div id=add onclick="">Add</div>
		<select><option hidden>Choose<optgroup label=Gone disabled><option>Small</select>`)
	outline := withoutRefs(s.outline())
	s.has(outline, "deletion \"$20\"\ntext \"$10\"\nsuperscript \"99\"", `generic "Add" clickable`, `option "Small" disabled`)
	s.lacks(outline, "Folded", `option "Choose"`)
	s.ok(s.Click(s.ctx, page.Role("generic", "Add")))
	s.is("log", `["add"]`)
}

func longSelectIsFolded(s *scene) {
	s.only(browsertest.Chromium)
	var options strings.Builder
	for i := range 600 {
		fmt.Fprintf(&options, "<option>Country %d", i+1)
	}
	s.open("<select>" + options.String() + "</select><button>Pay</button>")
	s.has(withoutRefs(s.outline()), "option \"Country 25\"\n … 575 more options", `button "Pay"`)
	for _, opts := range []page.OutlineOptions{{Search: "country"}, {Scope: page.CSS("select")}} {
		outline, err := s.Outline(s.ctx, opts)
		s.ok(err)
		s.has(outline.Text, `option "Country 99"`)
	}
}
