package wire

import (
	"cmp"
	"net"

	"golang.org/x/sys/unix"
)

// Supported says why this system has no agent's socket, and is nil if it has.
func Supported() error { return nil }

// PeerOf returns the other end of a Unix socket.
func PeerOf(socket net.Conn) (Peer, error) {
	raw, err := socket.(*net.UnixConn).SyscallConn()
	if err != nil {
		return Peer{}, err
	}
	var peer *unix.Ucred
	closed := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := cmp.Or(closed, err); err != nil {
		return Peer{}, err
	}
	return Peer{PID: int(peer.Pid), UID: int(peer.Uid)}, nil
}
