import "@shoelace-style/shoelace";

window.log = [];
addEventListener("sl-select", (event) => log.push(event.detail.item.value));
Promise.all([...document.querySelectorAll("*")].map((el) => el.updateComplete)).then(() => (window.ready = true));
