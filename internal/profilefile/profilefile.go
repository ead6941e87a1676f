// Package profilefile keeps a portable profile on disk, for the CLI and the console alike.
package profilefile

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/remote"
)

// Name is a profile's default file name.
const Name = "remote-browser-profile.yaml"

// Beside returns the default path of the profile of a configuration file.
func Beside(configPath string) string { return filepath.Join(filepath.Dir(configPath), Name) }

// Read reads the profile at path.
func Read(path string, adapters []remote.Adapter) (remote.Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return remote.Config{}, fault.Errorf(remote.ErrConfigInvalid, "cannot %w; put a profile there, or choose another file", err)
	}
	defer file.Close()
	profile, err := remote.ReadProfile(file, adapters...)
	if err != nil {
		return remote.Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return profile, nil
}

// Write saves an exported profile. It replaces only a profile or an empty file,
// so that a slip of the shell's completion cannot destroy the configuration.
func Write(path string, profile []byte, adapters []remote.Adapter) error {
	if !replaceable(path, adapters) {
		return fault.Errorf(remote.ErrConfigInvalid, "%s exists and is not a profile, so it was left as it is; move it, or export to somewhere else", path)
	}
	if err := privatefile.Write(path, profile); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func replaceable(path string, adapters []remote.Adapter) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err != nil // the write reports anything but absence
	}
	_, err = Read(path, adapters)
	return err == nil || info.Size() == 0
}
