// Package privatefile writes files that only their owner can read and that a
// crash never leaves half written.
package privatefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// MkdirAll creates dir and its missing parents for the owner alone.
func MkdirAll(dir string) error { return os.MkdirAll(dir, 0o700) }

// Write atomically replaces path with an owner-only file that holds data.
func Write(path string, data []byte) error { return WriteMode(path, data, 0o600) }

// WriteMode is [Write] with the given permissions.
func WriteMode(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return SyncDir(dir)
}

// SyncDir makes the creations and renames in dir survive a power cut.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot flush a directory.
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
