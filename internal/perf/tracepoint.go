package perf

import (
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

const tracepointHelp = "Hits of the kernel tracepoint."

// tracing returns the mounted tracefs and its tracepoints, as "system:name".
func (c *catalog) tracing() (fs.FS, []string, *Error) {
	for i, tracefs := range c.tracefs {
		names, err := readText(tracefs, "available_events")
		if err == nil {
			return tracefs, strings.Fields(names), nil
		}
		// The later places are below debugfs, which is closed whatever is in it.
		if i == 0 && errors.Is(err, fs.ErrPermission) {
			return nil, nil, tracefsClosed()
		}
	}
	return nil, nil, unsupported("tracefs, which numbers the tracepoints, is not mounted",
		"as root, run: mount -t tracefs nodev /sys/kernel/tracing")
}

func tracefsClosed() *Error {
	return notPermitted("this user cannot read tracefs, which numbers the tracepoints",
		"run as root, or mount /sys/kernel/tracing with a gid that this user has")
}

func (c *catalog) tracepointNames() []string {
	_, names, _ := c.tracing()
	return names
}

func (c *catalog) tracepoint(name string) (Event, *Error) {
	tracefs, names, refusal := c.tracing()
	if refusal != nil {
		return Event{}, refusal
	}
	name, ok := findFold(names, name)
	if !ok {
		return Event{}, &Error{Err: ErrUnknown}
	}
	text, err := readText(tracefs, path.Join("events", strings.Replace(name, ":", "/", 1), "id"))
	if errors.Is(err, fs.ErrPermission) {
		return Event{}, tracefsClosed()
	}
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return Event{}, unsupported("tracefs gives no number for this tracepoint", "")
	}
	return Event{
		Help:      tracepointHelp,
		nature:    tracepointNature(name),
		Encodings: []Encoding{{Type: typeTracepoint, Config: [3]uint64{id}}},
	}, nil
}

// tracepointNature sets apart the tracepoints of single system calls, which the
// kernel credits to the caller's mode.
func tracepointNature(name string) nature {
	if strings.HasPrefix(name, "syscalls:") {
		return software
	}
	return inKernel
}
