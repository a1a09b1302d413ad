//go:build !unix

package table

import "os"

func windowWidth(*os.File) int { return 0 }
