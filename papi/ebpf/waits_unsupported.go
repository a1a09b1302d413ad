//go:build !(linux && (amd64 || arm64))

package ebpf

import "github.com/sdekit/sdekit/internal/stacks"

func openWaits(stacks.Sink) (stacks.Stream, error) { return nil, checkKernel() }
