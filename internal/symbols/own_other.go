//go:build !linux

package symbols

func mapOwnProgram() []byte { return nil }
