package symbols

import (
	"bytes"
	"debug/elf"

	"github.com/sdekit/sdekit/internal/stacks"
)

// SkippedCaller returns the return address that belongs after a sample's first
// pc, where the function there has no frame to link it in, or else 0.
func (s *Space) SkippedCaller(sample *stacks.Sample) uint64 {
	if len(sample.PCs) == 0 || sample.Registers.SP == 0 {
		return 0
	}
	leaf, leafOffset := s.Resolve(s.Locate(sample.Process, sample.PCs[0]))
	if leaf == nil {
		return 0
	}
	found := leaf.skippedCaller(leafOffset, sample.Registers)
	if !found.guess {
		return found.pc
	}
	if len(sample.PCs) > 1 && sample.PCs[1] == found.pc {
		return 0
	}
	if site, offset := s.Resolve(s.Locate(sample.Process, found.pc)); site != nil && site.couldCall(offset, leaf, leafOffset) {
		return found.pc
	}
	return 0
}

// couldCall tells a return address of the code in leaf from a stale one, for
// code that comes with no frame sizes. Either the call names that function, or
// it is indirect and the function builds no frame.
func (f *File) couldCall(returnOffset uint64, leaf *File, leafOffset uint64) bool {
	returnPC, leafPC := f.address(returnOffset), leaf.address(leafOffset)
	if returnPC == 0 || leafPC == 0 {
		return false
	}
	target, isCall := f.callBefore(returnPC)
	function, known := leaf.native().find(leafPC)
	switch {
	case !isCall:
		return false
	case f == leaf && target != 0:
		return known && target == function.entry
	default:
		return !known || !leaf.buildsFrame(function)
	}
}

// callBefore decodes the instruction that ends at pc. The target of an indirect call is 0.
func (f *File) callBefore(pc uint64) (target uint64, isCall bool) {
	code := f.read(pc-8, 8)
	last := u32(code, 4)
	switch {
	case code == nil:
		return 0, false
	case f.elf.Machine == elf.EM_AARCH64 && last>>26 == 0b100101: // BL
		return pc - 4 + uint64(int32(last<<6)>>4), true
	case f.elf.Machine == elf.EM_AARCH64: // BLR
		return 0, last&0xFFFFFC1F == 0xD63F0000
	case code[3] == 0xE8:
		return pc + uint64(int32(last)), true
	}
	// An indirect call is FF /2, in one of these lengths.
	for _, length := range [...]int{2, 3, 4, 6, 7} {
		if code[8-length] == 0xFF && code[9-length]>>3&7 == 2 {
			return 0, true
		}
	}
	return 0, false
}

func (f *File) buildsFrame(function nativeFunction) bool {
	const prologue = 64
	setPointer := []byte{0x48, 0x89, 0xE5} // MOVQ SP, BP
	if f.elf.Machine == elf.EM_AARCH64 {
		setPointer = []byte{0xFD, 0x03, 0x00, 0x91} // MOVD RSP, R29
	}
	return bytes.Contains(f.read(function.entry, int(min(function.size, prologue))), setPointer)
}
