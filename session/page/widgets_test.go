package page_test

import (
	"strconv"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/session/page"
)

// Each of these is the least page that shows a fault which internal/dev/widgets or internal/dev/pagegen found.
var widgetScenarios = []func(*scene){
	widgetsThatAnswerLater, labelWithoutItsControl, coverOverAForeignFrame, guardBetweenFrames, frameWiderThanItsScroller, scaledScroller,
	buttonDrawnByItsLabel, editorPlaceholders, editorThatMergesEnters, codeEditor, editorBehindATextarea, closedComponentDialog, swipeBesideAnArrow,
	focusMovesWithinAShadowTree, frameOutsideAZoomedView, coverThatMovesAZoomedView, frameCutOffAtItsCentre, frameOfManyScreens,
	nestedFramesInAZoomedPage, transformsThatMissAFrame, smallTargetBesideABar, tooSmallForAFinger, pinnedUnderZoom, firstOfTwoClicksIsLost,
}

func widgetsThatAnswerLater(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone)
	const veil = `<div id=veil hidden style="position:fixed;inset:0" onclick="log.push('veil')"></div>`
	for _, widget := range []string{
		`<input id=w readonly onfocus="log.push('acted');veil.hidden=false">`,
		`<div id=w onmouseup="log.push('acted');this.remove()">Pear</div>`,
		`<button id=w onmousedown="event.preventDefault();log.push('acted');veil.hidden=false;setTimeout(()=>veil.hidden=true,200)">Menu</button>`,
	} {
		s.open(logged + `<input id=note><div style="height:40px">` + widget + `</div>` + veil + `<script>note.focus()</script>`)
		s.ok(s.Click(s.ctx, page.CSS("#w")))
		s.is("log", `["acted"]`)
	}
}

func labelWithoutItsControl(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone)
	for _, onPress := range []string{`this.innerHTML=this.innerHTML`, `box.disabled=true`} {
		s.open(logged + `<div onmousedown="` + onPress + `" onchange="log.push('changed')">
			<label><input id=box type=checkbox style="position:absolute;opacity:0;width:1px;height:1px">Agree to all</label></div>`)
		s.fails(s.Click(s.ctx, page.CSS("#box")), page.ErrInputFailed, "no click")
		s.is("log", "[]")
	}
}

// coverOnceAimed covers the page for one click, from the moment that a watch listens for it.
const coverOnceAimed = `<div id=cover hidden style="position:fixed;inset:0" onpointerdown="top.log.push('cover')" onclick="top.log.push('cover')"></div>
	<script>const listen=addEventListener;let armed=true
	window.addEventListener=(type,...rest)=>{if(type=="pointerdown"&&armed){armed=cover.hidden=false};listen(type,...rest)}
	listen("click",()=>setTimeout(()=>cover.hidden=true),true)</script>`

func coverOverAForeignFrame(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone)
	inner := s.serve(`<button onclick="parent.postMessage('buy','*')">Buy</button>`)
	s.open(logged + `<script>onmessage=e=>{log.push(e.data);out.textContent="bought"}</script><p id=out></p><iframe id=f src="` + foreign(inner) + `"></iframe>` + coverOnceAimed)
	s.ok(s.Click(s.ctx, page.Name("Buy").In("#f")))
	s.see("bought")
	s.is("[log,armed]", `[["buy"],false]`)
}

func guardBetweenFrames(s *scene) {
	s.only(browsertest.Chromium)
	inner := s.serve(`<button onclick="top.log.push('buy')">Buy</button>`)
	middle := s.serve(`<iframe src="` + inner + `"></iframe>` + coverOnceAimed)
	s.open(logged + `<iframe src="` + middle + `"></iframe>`)
	s.run(`new Promise(done=>document.readyState=="complete"?done():addEventListener("load",done)).then(()=>0)`)
	s.ok(s.Click(s.ctx, s.ref("Buy")))
	s.is(`[log,frames[0].eval("armed")]`, `[["buy"],false]`)
}

func frameWiderThanItsScroller(s *scene) {
	s.only(browsertest.Chromium)
	inner := s.serve(`<button onclick="parent.postMessage('bought','*')" style="position:absolute;right:0">Buy</button>`)
	s.open(`<script>onmessage=e=>out.textContent=e.data</script><p id=out></p>
		<div style="width:150px;overflow:auto"><iframe id=f width=400 src="` + foreign(inner) + `"></iframe></div>`)
	s.ok(s.Click(s.ctx, page.Name("Buy").In("#f")))
	s.see("bought")
}

func scaledScroller(s *scene) {
	s.only(browsertest.Chromium)
	s.open(logged + `<div style="transform:scale(2);transform-origin:0 0;height:100px;width:150px;overflow:auto">
		<button style="margin-top:900px" onclick="log.push('last')">Last</button></div>`)
	s.ok(s.Click(s.ctx, page.Name("Last")))
	s.is("log", `["last"]`)
}

func buttonDrawnByItsLabel(s *scene) {
	s.only(browsertest.Chromium)
	s.open(logged + `<label>Apple<button aria-label=Fruit onclick="log.push('open')" style="position:absolute;opacity:0;clip:rect(0 0 0 0)"></button></label>`)
	s.has(s.outline(), `button "Fruit"`)
	s.ok(s.Click(s.ctx, page.Role("button", "Fruit")))
	s.is("log", `["open"]`)
}

func editorBehindATextarea(s *scene) {
	const cover = `<div style="position:absolute;inset:0">Drawn</div></div>`
	s.open(`<div style="position:relative"><textarea id=keys aria-label=Source></textarea>` + cover +
		`<div style="position:relative"><textarea id=plain aria-label=Note>old</textarea>` + cover + `<script>
		var model="old",all,put=(text,event)=>{event.preventDefault();keys.value=model=all?text:text+model;all=false}
		keys.onkeydown=e=>{if(e.ctrlKey&&e.key=="a"){all=true;e.preventDefault()}else if(e.key=="Backspace")put("",e)}
		keys.onpaste=e=>e.clipboardData.getData("text/plain")&&put(e.clipboardData.getData("text/plain"),e)
		keys.oninput=e=>put(e.data,e)</script>`)
	for _, text := range []string{"", "new", "newer"} {
		s.ok(s.Fill(s.ctx, page.Name("Source"), text))
		s.is("model", `"`+text+`"`)
	}
	s.ok(s.Fill(s.ctx, page.Name("Note"), "typed"))
	s.is("plain.value", `"typed"`)
}

func editorPlaceholders(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<div id=e contenteditable>old</div><script>e.addEventListener("beforeinput",v=>{v.preventDefault()
		e.innerHTML="\ufeff<span contenteditable=false style=pointer-events:none>Write here</span>"})</script>`)
	s.ok(s.Fill(s.ctx, page.CSS("#e"), ""))
	s.is("e.textContent.includes('old')", "false")
	s.fails(s.Fill(s.ctx, page.CSS("#e"), "Write here\n"), page.ErrInputFailed)
}

func editorThatMergesEnters(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<div id=e contenteditable style="white-space:pre-wrap"></div><script>let model="",pending=""
		const add=text=>{e.textContent=model+=pending+text;pending=""}
		e.addEventListener("beforeinput",v=>{v.preventDefault();if(v.data)add(v.data);else pending="\n"})
		e.onpaste=v=>{v.preventDefault();add(v.clipboardData.getData("text"))}</script>`)
	s.ok(s.Fill(s.ctx, page.CSS("#e"), "one\n\nthree"))
	s.is("model", `"one\n\nthree"`)
}

// codeEditor takes its input through an element without a box, loses every Enter key, and shows only the selected lines.
func codeEditor(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<div style="position:relative;height:80px"><div id=code role=textbox tabindex=0 style="position:absolute"></div><pre>old</pre></div><script>
		let model="old";const context=code.editContext=new EditContext({text:model}),show=text=>context.updateText(0,context.text.length,text)
		context.ontextupdate=()=>model=context.text
		code.onkeydown=e=>{if(e.ctrlKey){show(model);context.updateSelection(0,model.length)}if(e.key=="ArrowRight")show(model.split("\n").pop())}
		code.onpaste=e=>{e.preventDefault();model=e.clipboardData.getData("text");show(model.split("\n").pop())}</script>`)
	for _, text := range []string{"let a", "one\n\nthree"} {
		s.ok(s.Fill(s.ctx, page.CSS("#code"), text))
		s.is("model", strconv.Quote(text))
	}
	s.run("code.onpaste=null")
	s.fails(s.Fill(s.ctx, page.CSS("#code"), "one \ntwo"), page.ErrInputFailed, `"one two"`)
}

func closedComponentDialog(s *scene) {
	s.only(browsertest.Chromium)
	s.open(`<button>Edit</button><div id=host>Details</div>
		<script>host.attachShadow({mode:"open"}).innerHTML="<div hidden><div role=dialog aria-modal=true><slot></slot></div></div>"</script>`)
	s.ok(errOf(s.impatient().Wait(s.ctx, page.Role("dialog", ""), page.Hidden)))
	s.has(s.outline(), `button "Edit"`)
}

func swipeBesideAnArrow(s *scene) {
	s.only(browsertest.ChromiumPhone)
	s.open(logged + `<div id=slides style="position:relative;height:240px;touch-action:none" ontouchstart="log.push(event.target.id)">
		<button id=next style="position:absolute;right:0;top:100px;width:70px;height:40px">Next</button></div>`)
	s.ok(errOf(s.Swipe(s.ctx, page.CSS("#slides"), page.Left)))
	s.is("log", `["slides"]`)
}

func focusMovesWithinAShadowTree(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone)
	for _, event := range []string{"blur", "change"} {
		s.open(logged + `<div id=host></div><script>host.attachShadow({mode:"open"}).innerHTML=
			'<input id=note on` + event + `="this.nextSibling.remove()"><button id=save onclick="log.push(1)">Save</button>'</script>`)
		s.run(`host.shadowRoot.firstChild.focus(),document.execCommand("insertText",false,"milk")`)
		s.fails(s.Click(s.ctx, page.CSS("#save")), page.ErrInputFailed, "no click")
		s.is("log", "[]")
	}
}

// shop is a frame's page that tells the top of each click, and shopWindow begins a top page that logs them.
const shop = `<body style="margin:0" onclick="top.postMessage(event.target.id||'beside','*')"><div style="height:60px"></div>
	<button id=buy>Buy</button><label><input id=gift type=checkbox></label>`

func shopWindow(viewport string) string {
	return logged + `<meta name=viewport content="` + viewport + `"><script>onmessage=e=>{log.push(e.data);out.textContent="got "+e.data}</script><p id=out>Shop</p>`
}

func (s *scene) buyInFrame() {
	s.Helper()
	s.ok(s.Click(s.ctx, page.Name("Buy").In("#f")))
	s.see("got buy")
	s.is("log", `["buy"]`)
}

func frameOutsideAZoomedView(s *scene) {
	s.only(browsertest.ChromiumPhone)
	for _, inner := range []string{s.serve(shop), s.serve(shop + `<style>#buy{position:fixed}</style>`), foreign(s.serve(shop))} {
		s.open(shopWindow("width=device-width,initial-scale=2") + `<iframe id=f width=120 src="` + inner + `"></iframe><p id=far style="margin-left:300px">Far</p>`)
		s.run(`far.scrollIntoView({block:"nearest",inline:"start"})`)
		s.buyInFrame()
	}
}

func coverThatMovesAZoomedView(s *scene) {
	s.only(browsertest.ChromiumPhone)
	s.open(shopWindow("width=device-width,initial-scale=2") + `<iframe id=f style="margin-left:220px" width=120 src="` + foreign(s.serve(shop)) + `"></iframe>` + coverOnceAimed +
		`<script>new MutationObserver(()=>cover.hidden||out.scrollIntoView({inline:"start"})).observe(cover,{attributes:true})
		listen("pointerup",()=>setTimeout(()=>cover.hidden=true,300),true)</script>`)
	s.buyInFrame()
}

func frameCutOffAtItsCentre(s *scene) {
	s.only(browsertest.ChromiumPhone)
	s.open(shopWindow("width=device-width") + `<div id=area style="height:100px;overflow:auto"><iframe id=f height=400 src="` + s.serve(shop) + `"></iframe></div>`)
	s.buyInFrame()
	s.is("area.scrollTop", "0")
}

func frameOfManyScreens(s *scene) {
	s.only(browsertest.Chromium, browsertest.ChromiumPhone)
	s.open(shopWindow("width=device-width") + `<iframe id=f height=9000 src="` + foreign(s.serve(shop+`<style>body{padding-top:2500px}</style>`)) + `"></iframe>`)
	s.buyInFrame()
}

func transformsThatMissAFrame(s *scene) {
	s.only(browsertest.Chromium)
	frame := `<iframe id=f src="` + s.serve(shop) + `"></iframe>`
	for _, around := range []string{
		`<div style="scale:-1 1"><dialog id=d>` + frame + `</dialog></div><script>d.showModal()</script>`,
		`<div style="scale:-1 1"><div popover id=d>` + frame + `</div></div><script>d.showPopover()</script>`,
		`<span style="scale:-1 1">` + frame + `</span>`,
	} {
		s.open(shopWindow("width=device-width") + around)
		s.buyInFrame()
	}
}

func nestedFramesInAZoomedPage(s *scene) {
	s.only(browsertest.ChromiumPhone)
	for _, content := range []string{"width=device-width,initial-scale=1.6", "width=980"} {
		s.open(shopWindow(content) + `<iframe id=f width=220 src="` + foreign(s.serve(`<iframe width=180 height=110 src="`+s.serve(shop)+`"></iframe>`)) + `"></iframe>`)
		inner := page.CSS("#f").Find(page.CSS("iframe"))
		s.ok(s.Click(s.ctx, inner.Find(page.Name("Buy"))))
		s.ok(s.Check(s.ctx, inner.Find(page.CSS("#gift"))))
		s.see("got gift")
		s.is("log", `["buy","gift"]`)
	}
}

func smallTargetBesideABar(s *scene) {
	s.only(browsertest.ChromiumPhone)
	s.open(logged + `<meta name=viewport content="width=980"><div style="margin:60px;width:160px;height:170px;overflow:auto;rotate:25deg" onclick="log.push(event.target.id)">
		<button id=bar style="position:sticky;top:0;width:100%;height:80px">Bar</button>
		<button id=buy style="display:block;margin:200px 0;width:140px;height:32px">Buy</button></div>`)
	s.ok(s.Click(s.ctx, page.Name("Buy")))
	s.is("log", `["buy"]`)
}

func pinnedUnderZoom(s *scene) {
	s.only(browsertest.Chromium)
	s.open(logged + `<div style="height:40px;overflow:hidden"><div><div style="zoom:1.5">
		<button style="position:fixed;bottom:0" onclick="log.push('buy')">Buy</button></div></div></div>`)
	s.has(s.outline(), `button "Buy"`)
	s.ok(s.Click(s.ctx, page.Name("Buy")))
	s.is("log", `["buy"]`)
}

func tooSmallForAFinger(s *scene) {
	s.only(browsertest.ChromiumPhone)
	s.open(logged + `<meta name=viewport content="width=980"><div id=card onclick="log.push(event.target.id)" style="margin:60px;width:60px;height:20px;display:flex;justify-content:space-between">
		A<button id=remove onclick="" style="width:45px;height:20px">x</button></div>`)
	s.ok(s.Click(s.ctx, page.CSS("#card")))
	s.is("log", `["card"]`)
}

func firstOfTwoClicksIsLost(s *scene) {
	s.only(browsertest.Chromium)
	s.open(logged + `<button id=add onclick="log.push('add')">Add</button><script>
		add.addEventListener("pointerdown",()=>add.disabled=true,{once:true})
		addEventListener("pointerdown",()=>add.disabled=false,true)</script>`)
	s.fails(s.Click(s.ctx, page.Name("Add"), page.Times(2)), page.ErrInputFailed, "no click")
	s.is("log", `["add"]`)
}
