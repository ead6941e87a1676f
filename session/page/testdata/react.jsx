import React from "react";
import { createRoot } from "react-dom/client";

function Form() {
  const [state, setState] = React.useState({ name: "old", born: "", size: "s", gift: false });
  const bind = (key, property = "value") => ({
    [property]: state[key],
    onChange: (event) => setState({ ...state, [key]: event.target[property] }),
  });
  return (
    <form>
      <label>Name <input {...bind("name")} /></label>
      <label>Born <input type="date" {...bind("born")} /></label>
      <label>Size <select {...bind("size")}><option value="s">Small</option><option value="l">Large</option></select></label>
      <label><input type="checkbox" {...bind("gift", "checked")} /> Gift</label>
      <label>Frozen <input value="ice" onChange={() => {}} /></label>
      <p style={{ overflowWrap: "anywhere" }}>{JSON.stringify(state)}</p>
    </form>
  );
}

createRoot(document.getElementById("root")).render(<Form />);
