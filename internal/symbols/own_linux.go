package symbols

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// mapOwnProgram keeps this program's tables out of its heap. That is safe for
// this file alone, which the kernel lets nobody truncate.
var mapOwnProgram = sync.OnceValue(func() []byte {
	file, err := os.Open(ownProgram)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	image, _ := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	return image
})
