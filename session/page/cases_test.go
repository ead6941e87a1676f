package page_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
)

// Each of these is a kind of page on which a call once said yes without the page
// getting it, or no to what a person can do.
var caseScenarios = []func(*scene){
	pressIsNoClick, widgetsThatActOnThePress, disabledInsideOrAround, scaledForeignFrames, visibleTargetIsNotScrolled, editorsWithAModel,
	correctedTextIsReported, codeInBoxes, drawnElsewhere, revealedByHover, keyboardInTheWay, oneMeaningOfVisible, printedMeansTargetable,
	actionsPreferWhatTheyCanUse, hostilePages, lateEffects, observeSeesTheNextPage, scrollLikeAWheel, swipeTurnsACarousel,
}

const logged = `<script>log=[]</script>`

func pressIsNoClick(s *scene) {
	s.only(browsertest.Chromium, browsertest.Firefox, browsertest.AppiumIOS)
	for _, onChange := range []string{`row.innerHTML=row.innerHTML`, `save.disabled=true`, `row.innerHTML=''`} {
		s.open(logged + `<input id=note onchange="` + onChange + `"><div id=row style="height:40px" onclick="log.push(event.target.id)"><button id=save>Save</button></div>`)
		s.ok(s.Fill(s.ctx, page.CSS("#note"), "x"))
		s.fails(s.Click(s.ctx, page.CSS("#save")), page.ErrInputFailed, "no click")
		s.is("log", "[]")
	}
}

func widgetsThatActOnThePress(s *scene) {
	s.open(logged + `<div style="height:40px"><button onmousedown="log.push('picked');this.remove()">Pick</button></div>
		<button onpointerdown="log.push('menu');veil.hidden=false">Menu</button><div id=veil hidden style="position:fixed;inset:0" onclick="log.push('veil')"></div>`)
	s.ok(s.Click(s.ctx, page.Name("Pick")))
	s.ok(s.Click(s.ctx, page.Name("Menu")))
	s.is("log", `["picked","menu"]`)
}

func disabledInsideOrAround(s *scene) {
	s.open(`<x-button id=host style="display:inline-block">Create</x-button><button disabled><b id=child>Send</b></button>
		<script>host.attachShadow({mode:"open"}).innerHTML="<button disabled><slot></slot></button>"</script>`)
	s.fails(s.impatient().Click(s.ctx, page.CSS("#host")), page.ErrDisabled)
	s.fails(s.impatient().Click(s.ctx, page.CSS("#child")), page.ErrDisabled)
}

func scaledForeignFrames(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone, browsertest.Firefox, browsertest.Android)
	inner := s.serve(`<button id=buy onclick="parent.postMessage(id,'*')" style="position:absolute;left:200px;top:180px;width:120px;height:60px">Buy</button>`)
	for _, style := range []string{"transform:scale(.5);transform-origin:0 0", "transform:rotate(180deg)"} {
		s.open(logged + `<script>onmessage=e=>{log.push(e.data);out.textContent=log}</script><p id=out>none</p>
			<iframe id=f sandbox=allow-scripts src="` + inner + `" style="border:0;width:340px;height:260px;` + style + `"></iframe>
			<button style="position:absolute;z-index:-1;inset:0;width:100%" onclick="log.push('parent')">Delete</button>`)
		s.ok(s.Click(s.ctx, page.CSS("#buy").In("#f")))
		s.ok(s.Click(s.ctx, page.CSS("#buy").In("#f"), page.Times(2)))
		s.ok(errOf(s.Wait(s.ctx, page.CSS("#out"), page.TextIs("buy,buy,buy"))))
	}
}

func visibleTargetIsNotScrolled(s *scene) {
	s.open(logged + `<body style="height:3000px"><button id=low style="position:absolute;top:280px" onclick="log.push(scrollY)">Low</button>
		<div id=menu style="position:absolute;top:200px;width:300px;height:150px"></div><script>setTimeout(()=>menu.remove(),1200)</script>`)
	s.ok(s.Click(s.ctx, page.CSS("#low")))
	s.is("log", "[0]")
}

func editorsWithAModel(s *scene) {
	s.open(`<div id=e contenteditable style="white-space:pre-wrap">old</div><div id=code role=textbox tabindex=0 style="height:40px"></div><script>
		model="old";e.addEventListener("beforeinput",v=>{v.preventDefault();if(String(getSelection()))model=""
		if(!/^delete/.test(v.inputType))model+=v.data??"\n";e.textContent=model+"\n";getSelection().collapse(e.firstChild,model.length)})
		if(window.EditContext){code.editContext=new EditContext({text:"old"});code.editContext.ontextupdate=()=>code.textContent=code.editContext.text}</script>`)
	for _, text := range []string{"one\ntwo", "short", strings.Repeat("long ", 60) + "end", ""} {
		s.ok(s.Fill(s.ctx, page.CSS("#e"), text))
		s.is("model", strconv.Quote(text))
	}
	if s.on(browsertest.Chromium, browsertest.Android) {
		s.ok(s.Fill(s.ctx, page.CSS("#code"), "let a"))
		s.is("code.editContext.text", `"let a"`)
	}
}

func correctedTextIsReported(s *scene) {
	s.open(logged + `<input id=qty onchange="log.push(value);value=Math.min(value,10)"><input id=note><input id=coupon oninput="value=value.toUpperCase()">`)
	s.fails(s.FillForm(s.ctx, page.Field{Target: page.CSS("#qty"), Value: "50"}, page.Field{Target: page.CSS("#note"), Value: "x"}), page.ErrInputFailed, `"10"`, "field 1", "becomes")
	s.is("log", `["50"]`)
	s.ok(s.Fill(s.ctx, page.CSS("#coupon"), "save10", page.Becomes("SAVE10")))
	s.fails(s.Fill(s.ctx, page.CSS("#coupon"), "save20", page.Becomes("SAVE10")), page.ErrInputFailed, `"SAVE20"`)
}

func codeInBoxes(s *scene) {
	for _, box := range []string{`<input size=1>`, `<input size=1 maxlength=1>`} {
		s.open(logged + `<div id=boxes>` + strings.Repeat(box, 4) + `</div><script>boxes.oninput=e=>{e.target.nextElementSibling?.focus()
			const code=[...boxes.children].map(i=>i.value).join("");if(code.length==4)log.push(code)}</script>`)
		s.ok(s.Fill(s.ctx, page.CSS("input"), "4815"))
		s.is("log", `["4815"]`)
	}
}

func drawnElsewhere(s *scene) {
	s.open(logged + `<div style="position:relative;height:36px">Town<input id=clear aria-label=Town style="position:absolute;inset:0;opacity:0"></div>
		<div style="position:relative"><input id=hinted aria-label=Street><span style="position:absolute;inset:0">Your street</span></div>
		<style>label{position:relative}label::before{content:"";position:absolute;left:0;top:0;width:20px;height:20px;border:1px solid}</style>
		<div style="height:30px"><input id=row type=checkbox aria-label=Row hidden><label for=row></label></div>
		<div><select id=land hidden><option>Peru<option>Chad</select><span role=combobox>Peru</span></div><select id=gone hidden><option>a<option>b</select>
		<img alt=Plan usemap=#m width=300 height=60 src="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'/%3E">
		<map name=m onclick="log.push(event.target.alt);return false"><area alt=West href=# coords=0,0,200,60><area alt=East href=# shape=circle coords=250,30,20></map>`)
	s.has(s.outline(), `textbox "Town"`, `checkbox "Row"`, `link "East"`)
	s.ok(s.FillForm(s.ctx, page.Field{Target: page.Name("Town"), Value: "Oslo"}, page.Field{Target: page.Name("Street"), Value: "Main"},
		page.Field{Target: page.Name("Row"), Value: "true"}, page.Field{Target: page.CSS("#land"), Value: "Chad"}))
	s.fails(s.impatient().Select(s.ctx, page.CSS("#gone"), "b"), page.ErrNotVisible)
	s.ok(s.Click(s.ctx, page.Role("link", "East")))
	s.is(`[document.getElementById("clear").value,hinted.value,row.checked,land.value,...log]`, `["Oslo","Main",true,"Chad","East"]`)
}

func revealedByHover(s *scene) {
	s.only(browsertest.Chromium, browsertest.Firefox)
	s.open(logged + `<style>li button{opacity:0}li:hover button{opacity:1}nav div{display:none}nav:hover div{display:block}</style>
		<ul style="margin-top:90px"><li>Mail <button onclick="log.push('delete')">Delete</button></ul><nav>Menu<div><a href=# onclick="log.push('item')">Item</a></div></nav>`)
	s.ok(s.Click(s.ctx, page.Name("Delete")))
	s.ok(s.Click(s.ctx, page.CSS("nav a")))
	s.is("log", `["delete","item"]`)
}

func keyboardInTheWay(s *scene) {
	if s.engine != browsertest.Android {
		s.Skip("only the imitation has a keyboard")
	}
	s.open(logged + `<input><button style="position:fixed;bottom:0;left:0;width:100%;height:48px" onclick="log.push('save')">Save</button>`)
	s.ok(s.Fill(s.ctx, page.CSS("input"), "Ada"))
	s.ok(s.Click(s.ctx, page.Name("Save")))
	s.is("log", `["save"]`)
}

func oneMeaningOfVisible(s *scene) {
	s.open(`<nav style="position:fixed;top:0;left:0;width:300px;transform:translateX(-100%)"><a href=#x>Drawer</a></nav>
		<div style="height:0;overflow:hidden"><p>Folded</p></div><a href=#s style="position:absolute;left:-9999px">Skip</a>
		<div style="width:100px;overflow:hidden;white-space:nowrap"><b style="display:inline-block;width:100px">Slide</b><b>Later</b></div>
		<div style="height:30px;overflow:auto"><p style="margin-top:500px">Deep</p></div><div style="height:0;overflow:hidden"><b style="position:fixed;bottom:0">Toast</b></div>
		<div role=alert aria-label=Error>Card declined</div><p><b>Two</b> <i>parts</i></p><p aria-hidden=true>Decoration</p>
		<svg width=9 height=9><defs><style>.b{fill:red}</style></defs></svg><p style="margin-top:300vh">Far</p>`)
	outline := s.outline()
	s.lacks(outline, "Drawer", "Folded", "Skip", "Later", "fill:red")
	s.has(outline, "Slide", "Deep", "Toast", "Far")
	for name, state := range map[string]page.WaitState{
		"Drawer": page.Hidden, "Folded": page.Hidden, "Skip": page.Hidden, "Later": page.Hidden,
		"Deep": page.Visible, "Toast": page.Visible, "Far": page.Visible, "Card declined": page.Visible, "Two parts": page.Visible, "Decoration": page.Visible,
	} {
		s.ok(errOf(s.Wait(s.ctx, page.Name(name), state, page.Within(time.Millisecond))))
	}
	s.fails(s.impatient().Click(s.ctx, page.Name("Drawer")), page.ErrNotVisible)
}

func printedMeansTargetable(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<span aria-label="March 14, 2024" style="cursor:pointer">14</span><p>Read <b>the</b> rules and <a href=#>accept</a> them</p>
		<ul><li>Plain<li><b>Bold</b></ul><table><tr><th>Head<tr><td>Cell</table><div role=status>Saved</div><div onclick=""><span>Card</span></div><img alt=Logo width=9 height=9>`)
	for _, match := range regexp.MustCompile(`(\w+) "(.*?)".*\[ref=`).FindAllStringSubmatch(s.outline(), -1) {
		for _, target := range []page.Target{page.Role(match[1], match[2]), page.Name(match[2])} {
			if n, err := s.Count(s.ctx, target); n != 1 || err != nil {
				s.Errorf("%v has %d matches, %v", target, n, err)
			}
		}
	}
}

func actionsPreferWhatTheyCanUse(s *scene) {
	s.open(clickLog + `<nav hidden><button class=save>Save</button></nav><button id=shown class=save>Save</button><h1>Search</h1><button>Delete</button>
		<x-box id=box role=checkbox aria-checked=false aria-label=Agree onclick="this.ariaChecked=true;this.setAttribute('aria-checked',true)">
		<label>Agree<input type=checkbox hidden onclick="event.stopPropagation()"></label></x-box>
		<div id=veil hidden style="position:fixed;inset:0"><div role=dialog aria-modal=true><button id=yes>Delete</button></div></div>`)
	s.ok(s.Click(s.ctx, page.CSS(".save")))
	s.run(`void setTimeout(()=>document.body.insertAdjacentHTML("beforeend","<input id=late aria-label=Search>"),600)`)
	s.ok(s.Fill(s.ctx, page.Name("Search"), "lamp"))
	if n, err := s.Count(s.ctx, page.Role("checkbox", "Agree")); n != 1 {
		s.Errorf("a component and its own input are %d matches, %v", n, err)
	}
	s.run("veil.hidden=false")
	s.ok(s.Click(s.ctx, page.Role("button", "Delete")))
	s.is("[late.value,...log]", `["lamp","shown","yes"]`)
}

func hostilePages(s *scene) {
	s.only(browsertest.Chromium, browsertest.Firefox, browsertest.AppiumIOS) // WebKitGTK's own driver fails on the first.
	for _, tampering := range []string{
		`function Map(el){this.el=el};function Set(){};var WeakMap=null`,
		`Array.from=list=>[].slice.call(list);Array.prototype.toJSON=()=>"x";Element.prototype.matches=()=>false`,
		`requestAnimationFrame=()=>0;performance.now=()=>0`,
		`customElements.define("x-field",class extends HTMLElement{get firstChild(){return null}get childNodes(){return []}})`,
	} {
		if s.on(browsertest.IOS) { // Appium's own scripts do not survive this.
			tampering = strings.Replace(tampering, "Array.prototype.toJSON", "unused", 1)
		}
		s.open(logged + `<script>` + tampering + `</script><form><input name=firstChild hidden><input name=parentElement hidden><input name=nodeType hidden><input name=shadowRoot hidden>
			<x-field><label>Town <input id=town></label></x-field><button type=button onclick="log.push(town.value)">Find</button></form>`)
		s.ok(s.Fill(s.ctx, page.Name("Town"), "Oslo"))
		s.ok(s.Click(s.ctx, page.Role("button", "Find")))
		s.has(s.outline(), `textbox "Town" value="Oslo"`)
		s.is("log.join()", `"Oslo"`)
	}
	s.open(`<button>Go</button><script>getComputedStyle=()=>{throw null}</script>`)
	s.fails(s.Click(s.ctx, page.Name("Go")), page.ErrJavaScript)
}

func lateEffects(s *scene) {
	address := s.open(logged + `<button role=switch aria-checked=false onclick="log.push('asked');setTimeout(()=>this.setAttribute('aria-checked',true),1500)">Alerts</button>
		<script>onhashchange=()=>history.replaceState(null,"","/cart")</script>`)
	s.ok(s.Check(s.ctx, page.Name("Alerts")))
	s.visit(address + "#/cart")
	s.is("log", `["asked"]`)
}

func observeSeesTheNextPage(s *scene) {
	s.mux.HandleFunc("/account", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(700 * time.Millisecond)
		fmt.Fprint(w, "<h1>Your orders</h1>")
	})
	for _, name := range []string{"Sign in", "Skip"} {
		s.open(`<form method=post action=/account><button>Sign in</button></form><a href=/account>Skip</a>`)
		s.ok(s.Click(s.ctx, page.Name(name)))
		changes, err := s.Changes(s.ctx, 0)
		s.ok(err)
		s.has(changes, "Your orders")
	}
}

func scrollLikeAWheel(s *scene) {
	s.open(`<style>html{overflow:hidden}</style><div style="height:4000px"></div>
		<dialog id=terms style="height:200px;overflow:auto"><div style="height:500px">Terms</div></dialog><script>terms.showModal()</script>`)
	for range 2 {
		s.ok(errOf(s.Scroll(s.ctx, page.Target{}, 0, 1000)))
	}
	s.is("[terms.scrollTop>0,scrollY]", "[true,0]")
}

func swipeTurnsACarousel(s *scene) {
	s.open(`<div id=slides style="height:200px;touch-action:pan-y">Slide</div><script>slide=1;let start,x
		slides.onpointerdown=()=>start=null;slides.onpointermove=e=>{x=e.clientX;start??=x};slides.onpointerup=()=>slide+=start-x>slides.clientWidth/2</script>`)
	s.ok(errOf(s.Swipe(s.ctx, page.CSS("#slides"), page.Left)))
	s.is("slide", "2")
}
