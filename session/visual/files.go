package visual

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

const maxName = 100

var (
	validName    = regexp.MustCompile(`^[\pL\pN_-]+(/[\pL\pN_-]+)*$`)
	unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)
)

// fileName is relative to b.Dir. None of its parts has a dot, so no two baselines can share it.
func (b Baseline) fileName(shot Shot) string {
	plain := func(part string) string { return unsafeInName.ReplaceAllString(part, "_") }
	return fmt.Sprintf("%s.%s.%s.png", filepath.FromSlash(b.Name), plain(shot.Target), plain(shot.Orientation))
}

// readPNG, like write, follows no link out of dir.
func readPNG(dir, name string) (*encoded, error) {
	root, err := os.OpenRoot(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := root.ReadFile(name)
	if err != nil {
		return nil, err
	}
	picture := &encoded{png: data}
	return picture, picture.check()
}

// write replaces the file in one step, as tests that run at once may share it. It is the project's, and not private.
func write(dir, name string, data []byte) error {
	dir = cmp.Or(dir, ".")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := name + "." + rand.Text()[:8]
	if err = root.WriteFile(temporary, data, 0o666); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temporary))
	}
	return nil
}
