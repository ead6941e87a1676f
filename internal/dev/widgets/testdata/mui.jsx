import { Autocomplete, Button, Checkbox, Dialog, DialogTitle, FormControlLabel, MenuItem, Radio, RadioGroup, Rating, Slider, Stack, Switch, Tab, Tabs, TextField } from "@mui/material";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function Order() {
  const [state, setState] = useState({});
  const set = (change) => setState((old) => ({ ...old, ...change }));
  const text = (key, initial = "") => ({ value: state[key] ?? initial, onChange: (event) => set({ [key]: event.target.value }) });
  const value = (key, initial, prop = "value") => ({ [prop]: state[key] ?? initial, onChange: (_, chosen) => set({ [key]: chosen }) });
  useEffect(() => void Object.assign(window, { state, ready: true }));
  return (
    <Stack spacing={2}>
      <TextField label="Email" {...text("email")} />
      <TextField label="Note" multiline {...text("note")} />
      <TextField label="Fruit" select {...text("fruit", "apple")}>
        <MenuItem value="apple">Apple</MenuItem>
        <MenuItem value="pear">Pear</MenuItem>
      </TextField>
      <Autocomplete options={["Bergen", "Berlin", "Oslo"]} {...value("city", null)} renderInput={(props) => <TextField {...props} label="City" />} />
      <Slider aria-label="Volume" {...value("volume", 30)} />
      <FormControlLabel label="Agree" control={<Checkbox {...value("agree", false, "checked")} />} />
      <FormControlLabel label="Alerts" control={<Switch {...value("alerts", false, "checked")} />} />
      <RadioGroup {...value("size", "s")}>
        <FormControlLabel label="Small" value="s" control={<Radio />} />
        <FormControlLabel label="Large" value="l" control={<Radio />} />
      </RadioGroup>
      <Rating {...value("stars", 1)} />
      <Tabs {...value("period", "open")}>
        <Tab label="Open" value="open" />
        <Tab label="Past" value="past" />
      </Tabs>
      <Button onClick={() => set({ saved: "page" })}>Save</Button>
      <Button onClick={() => set({ editing: true })}>Edit</Button>
      <Dialog open={!!state.editing}>
        <DialogTitle>Details</DialogTitle>
        <Button onClick={() => set({ editing: false, saved: "dialog" })}>Save</Button>
      </Dialog>
    </Stack>
  );
}

createRoot(document.getElementById("root")).render(<Order />);
