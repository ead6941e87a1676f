import { LitElement, html } from "lit";

customElements.define("text-field", class extends LitElement {
  render() {
    return html`<label for="i"><slot></slot></label><input id="i" @input=${(event) => (this.value = event.target.value)}>`;
  }
});

customElements.define("fancy-button", class extends LitElement {
  render() {
    return html`<button><slot></slot></button>`;
  }
});

customElements.define("sign-up", class extends LitElement {
  static properties = { greeting: {} };
  join() {
    this.greeting = "Welcome, " + this.renderRoot.querySelector("text-field").value;
  }
  render() {
    return html`<text-field>Nickname</text-field><fancy-button @click=${this.join}>Join now</fancy-button><p>${this.greeting}</p>`;
  }
});
