import { createRoot } from "react-dom/client";
import { createEditor, Node } from "slate";
import { Editable, Slate, withReact } from "slate-react";

const editor = withReact(createEditor());
window.held = () => editor.children.map(Node.string).join("\n");

createRoot(document.getElementById("root")).render(
  <Slate editor={editor} initialValue={["old", "text"].map((text) => ({ children: [{ text }] }))}>
    <Editable aria-label="Story" placeholder="Once upon a time" ref={() => void (window.ready = true)} />
  </Slate>,
);
