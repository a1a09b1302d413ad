package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/sdekit/sdekit/agent/internal/wire"
)

// Dial finds the agent of a process and checks that it answers. The error matches
// [ErrNoAgent] if there is none, [syscall.ESRCH] if there is no such process,
// and papi.ErrNotPermitted if it is another user's.
func Dial(pid int) (*Client, error) {
	if err := wire.Supported(); err != nil {
		return nil, err
	}
	c := &Client{pid: pid, born: birth(pid), address: wire.Address(pid)}
	if c.born == "" {
		return nil, fmt.Errorf("process %d: %w", pid, syscall.ESRCH)
	}
	err := c.greet()
	if errors.Is(err, ErrNoAgent) {
		for _, c.address = range otherAddresses(pid) {
			if err = c.greet(); !errors.Is(err, ErrNoAgent) {
				break
			}
		}
	}
	if errors.Is(err, ErrNoAgent) && inOtherContainer(pid) {
		err = fmt.Errorf("process %d is in another container, and an agent answers only inside its own", pid)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) greet() error {
	_, err := ask[struct{}](context.Background(), c, wire.Hello, nil)
	return err
}

// connect sends nothing to a socket until the kernel says that it is the process's.
func (c *Client) connect(ctx context.Context) (*wire.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "unix", c.address)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EPROTOTYPE) {
		return nil, ErrNoAgent // a full queue is a squatter's, since an agent empties its own
	} else if err != nil {
		return nil, err
	}
	// A socket keeps its creator's id, so another user's could outlive it until the id is used again.
	peer, err := wire.PeerOf(socket)
	if err != nil || peer.PID != c.pid || birth(c.pid) != c.born || !peer.Trusted() && peer.UID != owner(c.pid) {
		socket.Close()
		return nil, ErrNoAgent
	}
	return wire.NewConn(socket, wire.MaxReplyBytes), nil
}

func isSocketError(err error) bool {
	_, is := errors.AsType[*net.OpError](err)
	return is
}

// procFile returns nothing if the process is gone.
func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

// stat returns the process's state and start time, which follow its name in parentheses.
func stat(pid int) (state, born string) {
	text := procFile(pid, "stat")
	if fields := strings.Fields(text[strings.LastIndex(text, ")")+1:]); len(fields) > 19 {
		return fields[0], fields[19]
	}
	return "", ""
}

func birth(pid int) string {
	_, born := stat(pid)
	return born
}

func (c *Client) running() bool {
	state, born := stat(c.pid)
	return born == c.born && state != "Z" && state != "X"
}

// owner returns the process's effective user, or -1.
func owner(pid int) int {
	_, ids, _ := strings.Cut(procFile(pid, "status"), "\nUid:")
	if fields := strings.Fields(ids); len(fields) > 1 {
		if uid, err := strconv.Atoi(fields[1]); err == nil {
			return uid
		}
	}
	return -1
}

// otherAddresses lists where an agent might have gone because its address was taken.
func otherAddresses(pid int) (addresses []string) {
	prefix := wire.Address(pid) + "/"
	for word := range strings.FieldsSeq(procFile(os.Getpid(), "net/unix")) {
		if strings.HasPrefix(word, prefix) {
			addresses = append(addresses, word)
		}
	}
	return addresses
}

func inOtherContainer(pid int) bool {
	for _, kind := range []string{"net", "pid"} {
		ours, _ := os.Readlink("/proc/self/ns/" + kind)
		if theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", pid, kind)); err == nil && theirs != ours {
			return true
		}
	}
	return false
}
