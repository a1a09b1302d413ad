package agent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/identity"
)

// A folder holds the files of this process alone.
type folder struct {
	path   string // absolute, for the program may change its directory
	failed atomic.Bool
}

// newFolder claims a name by making it, which only one process can do, also
// where hosts share a file system or containers a host name and process id.
func newFolder(parent string, self identity.Process) (*folder, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(parent, folderName(self))
	if err = os.Mkdir(path, 0o777); errors.Is(err, fs.ErrExist) {
		path += "-" + strings.ToLower(rand.Text()[:10])
		err = os.Mkdir(path, 0o777)
	}
	return &folder{path: path}, err
}

func folderName(self identity.Process) string {
	name := fmt.Sprintf("%.24s-%.24s", self.Program, self.Host)
	if self.Rank != identity.NoRank {
		name += fmt.Sprintf("-rank%d", self.Rank)
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, name)
	return strings.TrimLeft(fmt.Sprintf("%s-%d", name, self.PID), ".-")
}

// replace writes a file whole, or leaves the last one. A full disk fails each
// time, so only the first failure is reported.
func (f *folder) replace(name string, fill func(io.Writer) error) {
	if err := draft.Write(filepath.Join(f.path, name), fill); err != nil && !f.failed.Swap(true) {
		outputVariable.warn(fmt.Errorf("%s is not up to date: %w", name, err))
	}
}
