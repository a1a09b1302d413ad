package wire

import (
	"errors"
	"net"
	"time"
)

// Accept passes each connection to take, until the listener is closed.
func Accept(listener net.Listener, take func(net.Conn)) {
	for {
		switch socket, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(50 * time.Millisecond) // the process is out of descriptors, say
		default:
			take(socket)
		}
	}
}
