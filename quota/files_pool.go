package quota

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
)

// A filePool is one pool's folder, and this leaser's locks in it:
//
//	coordination.lock        held by whoever is counting
//	slot-N.lock              held by a holder
//	ticket-NUMBER-HOLDER     held by a waiter, who touches it at each Join
//
// Counting briefly locks each free slot, so only one process at a time may do it.
type filePool struct {
	dir     string
	slots   map[string]*flock.Flock // by holder; nil for a lease that was granted without a file
	tickets map[string]*flock.Flock // by holder
}

// A count is the state of a pool as one holder sees it.
type count struct {
	Place
	locked     map[string]bool // the paths of the slots that are taken
	lastTicket int
}

var errContended = fault.Errorf(ErrContended, "another process is counting the session slots; try again")

// counted runs use on a count that nobody else can add to meanwhile.
func (p *filePool) counted(holder string, use func(count) error) error {
	if err := privatefile.MkdirAll(p.dir); err != nil {
		return err
	}
	coordination := flock.New(filepath.Join(p.dir, "coordination.lock"))
	defer coordination.Close()
	if locked, err := coordination.TryLock(); err != nil {
		return err
	} else if !locked {
		return errContended
	}
	entries, err := os.ReadDir(p.dir) // by name, so tickets are in order
	if err != nil {
		return err
	}
	var c count
	if err := p.countSlots(&c, entries); err != nil {
		return err
	}
	p.countWaiters(&c, entries, holder)
	return use(c)
}

// countSlots counts every locked file, whatever its index: a lease taken under
// a larger limit still counts.
func (p *filePool) countSlots(c *count, entries []fs.DirEntry) error {
	c.locked, c.Taken = map[string]bool{}, len(p.slots)
	for _, slot := range p.slots {
		if slot != nil {
			c.locked[slot.Path()] = true
		}
	}
	for _, entry := range entries {
		path := filepath.Join(p.dir, entry.Name())
		if c.locked[path] || !strings.HasPrefix(entry.Name(), "slot-") || !strings.HasSuffix(path, ".lock") {
			continue
		}
		probe := flock.New(path)
		free, err := probe.TryLock()
		if err = errors.Join(err, probe.Unlock()); err != nil {
			return err
		}
		if !free {
			c.locked[path] = true
			c.Taken++
		}
	}
	return nil
}

// countWaiters notes who is ahead of holder, and removes the tickets of the dead.
func (p *filePool) countWaiters(c *count, entries []fs.DirEntry, holder string) {
	for _, entry := range entries {
		parts := strings.SplitN(entry.Name(), "-", 3)
		if len(parts) != 3 || parts[0] != "ticket" {
			continue
		}
		path := filepath.Join(p.dir, entry.Name())
		if own := p.tickets[holder]; own != nil && own.Path() == path {
			return
		}
		number, _ := strconv.Atoi(parts[1])
		c.lastTicket = max(c.lastTicket, number)
		waiter, _ := url.QueryUnescape(parts[2])
		if p.tickets[waiter] == nil && !isLocked(path) {
			_ = os.Remove(path) // one that stays is passed over again
		} else if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) < MaxSilence {
			c.Ahead = append(c.Ahead, waiter)
		}
	}
}

func isLocked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

func (p *filePool) join(holder string) (place Place, err error) {
	touch := func() error { return os.Chtimes(p.tickets[holder].Path(), time.Time{}, time.Now()) }
	// This comes first, so that a waiter who cannot count just now keeps its place.
	if p.tickets[holder] != nil && touch() != nil {
		p.leaveQueue(holder)
	}
	err = p.counted(holder, func(c count) error {
		if place = c.Place; p.tickets[holder] != nil {
			return nil
		}
		ticket := flock.New(filepath.Join(p.dir, fmt.Sprintf("ticket-%012d-%s", c.lastTicket+1, url.QueryEscape(holder))))
		if locked, err := ticket.TryLock(); !locked {
			return errors.Join(err, fs.ErrExist)
		}
		p.tickets[holder] = ticket
		return touch()
	})
	return place, err
}

func (p *filePool) leaveQueue(holder string) {
	if ticket := p.tickets[holder]; ticket != nil {
		delete(p.tickets, holder)
		// Whatever fails here, the next count finds the ticket dead or silent.
		_ = ticket.Close()
		_ = os.Remove(ticket.Path())
	}
}

// lockSlot locks a slot, if one is free that no earlier waiter needs.
func (p *filePool) lockSlot(lease Lease) (slot *flock.Flock, err error) {
	err = p.counted(lease.Holder, func(c count) error {
		if c.Taken+len(c.Ahead) >= lease.Limit {
			return full(c.Place, lease.Limit)
		}
		for index := range lease.Limit {
			file := flock.New(filepath.Join(p.dir, fmt.Sprintf("slot-%d.lock", index)))
			if c.locked[file.Path()] {
				continue
			}
			if locked, err := file.TryLock(); err != nil {
				return err
			} else if locked {
				slot = file
				return nil
			}
		}
		return full(Place{Taken: lease.Limit}, lease.Limit)
	})
	return slot, err
}

func (p *filePool) unlockSlot(holder string) error {
	slot := p.slots[holder]
	if delete(p.slots, holder); slot == nil {
		return nil
	}
	return slot.Unlock()
}
