// Package rt holds every shortcut into the Go runtime: storage per P, state per
// goroutine, frame-pointer walks and the cycle clock.
//
// The shortcuts are built for Linux on amd64 and arm64 with Go 1.26 and 1.27,
// and check the runtime's layout at start. Any other build, and any with the
// purego tag or the race detector, gets a portable twin with the same behaviour.
package rt
