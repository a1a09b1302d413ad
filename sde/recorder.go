package sde

import (
	"unsafe"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Recorder keeps the distribution of values in bounded memory.
//
// Their count, minimum and maximum are exact, and their sum is a float64 sum.
// Quantiles are within 1% for zero and for magnitudes from 2^-128 to 2^128, and
// are marked beyond that. They are whole numbers if every value was.
type Recorder struct{ impl registry.Recorder }

// Recorder declares a recorder.
func (lib *Library) Recorder(name string, options ...Option) *Recorder {
	if lib.absent() {
		return nil
	}
	r := new(Recorder)
	lib.events.Declare(eventSettings(name, registry.FormRecorder, 0, options).Declaration, r.impl.Init())
	return r
}

// Record adds a value. NaN and infinities are counted aside, in no statistic.
func (r *Recorder) Record(x float64) {
	if rt.Enabled {
		rt.Append((*rt.Buffers)(unsafe.Pointer(r)), x)
	}
}
