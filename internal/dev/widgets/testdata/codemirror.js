import { basicSetup, EditorView } from "codemirror";

const view = new EditorView({ doc: "old\ntext", parent: document.body, extensions: [basicSetup, EditorView.contentAttributes.of({ "aria-label": "Source" })] });
window.held = () => view.state.doc.toString();
window.ready = true;
