//go:build !linux

package command

import (
	"context"
	"fmt"

	"github.com/sdekit/sdekit/papi"
)

func afterExit(context.Context, int, func()) error {
	return fmt.Errorf("%w: watching a process needs Linux", papi.ErrUnsupported)
}
