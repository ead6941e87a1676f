package devicecheck

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/horizon-browser/sdk/session/page"
)

const menuPage = `<button onpointerdown="if (event.isTrusted) saw('real press')" onclick="saw('click')">Menu</button>`

func tap(ctx context.Context, d device) error {
	if err := d.Click(ctx, page.Name("Menu")); err != nil {
		return err
	}
	if !d.State().Synthetic {
		return d.received(ctx, "real press", "click")
	}
	if err := d.received(ctx, "click"); err != nil {
		return err
	}
	return remark{Limited, "the click arrived, but was made by script, as its result said"}
}

func shadowClick(ctx context.Context, d device) error {
	if _, err := d.Evaluate(ctx, `host.attachShadow({mode: "open"}).innerHTML = '<button onclick="saw(this.textContent)">Inner</button>'`); err != nil {
		return err
	}
	if err := d.Click(ctx, page.Role("button", "Inner")); err != nil {
		return err
	}
	return d.received(ctx, "Inner")
}

const fieldsPage = `<input type="text" value="Old"><input type="email" value="old@example.test"><input type="number" value="7" step="any"><input type="password" value="old">`

func fill(ctx context.Context, d device) error {
	// The password is too short to be masked in the results.
	for _, field := range [][2]string{{"text", "Ada"}, {"email", "ada@example.test"}, {"number", "-1.5"}, {"password", "pin"}} {
		selector := "[type=" + field[0] + "]"
		if err := d.Fill(ctx, page.CSS(selector), field[1]); err != nil {
			return err
		}
		if err := d.holds(ctx, "document.querySelector('"+selector+"').value", quote(field[1])); err != nil {
			return err
		}
	}
	return nil
}

const controlsPage = `<button onclick="saw('a click on Delete')">Delete</button><input type="checkbox" onclick="saw('a click on the checkbox')">`

func harmlessKeys(ctx context.Context, d device) error {
	pressed := cmp.Or(d.Press(ctx, page.Name("Delete"), "Tab", 1), d.Press(ctx, page.CSS("input"), "Escape", 1))
	return cmp.Or(d.received(ctx), pressed)
}

const loginPage = `<form onsubmit="saw('submit ' + this.user.value + ' ' + this.pin.value); this.remove(); return false">
<input name="user" value="ada"><input name="pin" type="password"><button>Sign in</button></form>`

func tabKey(ctx context.Context, d device) error {
	if err := d.Press(ctx, page.CSS("[name=user]"), "Tab", 1); err != nil {
		return err
	}
	return d.holds(ctx, "document.activeElement.name", `"pin"`)
}

func enterKey(ctx context.Context, d device) error {
	if err := d.Fill(ctx, page.CSS("[name=pin]"), "1234", page.Submit()); err != nil {
		return err
	}
	return d.received(ctx, "submit ada 1234")
}

func files(ctx context.Context, d device) error {
	dir, err := os.MkdirTemp("", "device-check")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "note.txt")
	if err := os.WriteFile(path, []byte("Hello"), 0o600); err != nil {
		return err
	}
	if _, err := d.SetFiles(ctx, page.CSS("input"), path); err != nil {
		return err
	}
	return d.holds(ctx, `document.querySelector("input").files[0].text()`, `"Hello"`)
}
