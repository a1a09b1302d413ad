//go:build !(linux && amd64 && !go1.28 && !purego && !race)

package rt

func nanotime() int64 { return Ticks() }

func cycles() int64 { return 0 }

func cyclesAreSteady() bool { return false }
