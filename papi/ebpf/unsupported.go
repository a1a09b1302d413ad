//go:build !(linux && (amd64 || arm64))

package ebpf

import (
	"runtime"

	"github.com/sdekit/sdekit/papi"
)

func checkKernel() error {
	return unsupported("the eBPF component is for linux/amd64 and linux/arm64, not "+runtime.GOOS+"/"+runtime.GOARCH,
		"use other components' events, or build for one of those")
}

func (quantity) check() error { return checkKernel() }

func openTaskMeter(_ papi.Scope, terms []term) (papi.Meter, error) {
	return nil, about(terms[0].name, terms[0].check())
}

func openGoroutineMeter(names []papi.Name) (papi.Meter, error) {
	err := about(names[0], checkKernel())
	err.Remedy = otherScopes
	return nil, err
}
