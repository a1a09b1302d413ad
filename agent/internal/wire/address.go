package wire

import (
	"os"
	"strconv"
)

// Address is where a process's agent listens, in Linux's abstract namespace. That
// needs no file system and leaves nothing behind, but anyone can take a name: so
// each side checks its [Peer], and an agent whose address is taken adds a slash
// and a random text to it.
func Address(pid int) string { return "@sdekit/" + strconv.Itoa(pid) }

// A Peer is the process at a connection's other end, as the kernel reports it.
type Peer struct {
	PID int // 0 if it is outside this PID namespace
	UID int
}

// Trusted reports whether the peer is of this user or root, and in this container.
// Users who have no id in a user namespace all look alike from inside it, so the
// id alone would not do.
func (p Peer) Trusted() bool { return p.PID != 0 && (p.UID == os.Geteuid() || p.UID == 0) }
