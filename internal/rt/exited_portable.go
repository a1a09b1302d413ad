//go:build !((amd64 || arm64) && !go1.28 && !purego && !race)

package rt

import "unsafe"

func ownStruct() unsafe.Pointer { return nil }

func structExited(unsafe.Pointer, uint64) bool { return false }
