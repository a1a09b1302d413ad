//go:build !linux

package wire

import (
	"fmt"
	"net"

	"github.com/sdekit/sdekit/papi"
)

// Supported says why this system has no agent's socket, and is nil if it has.
func Supported() error { return fmt.Errorf("%w: the agent's socket needs Linux", papi.ErrUnsupported) }

// PeerOf returns the other end of a Unix socket.
func PeerOf(net.Conn) (Peer, error) { return Peer{}, Supported() }
