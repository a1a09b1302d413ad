package perftest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

// self can be run even by a user who may not enter the binary's directory.
const self = "/proc/self/exe"

const (
	rerunVariable = "SDEKIT_PERFTEST_RERUN" // "parent's uid:test"
	nobody        = 65534
)

// UnderRoot reports whether root started the tests, even if this one runs as nobody.
func UnderRoot() bool {
	return os.Geteuid() == 0 || os.Geteuid() == nobody && strings.HasPrefix(os.Getenv(rerunVariable), "0:")
}

// AsEachUser runs test as this user and, if that is root, as nobody too. Each
// has a new process, where nothing left by other tests adds to the counts.
func AsEachUser(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	t.Run("self", func(t *testing.T) { Rerun(t, nil, test) })
	if UnderRoot() {
		t.Run("nobody", func(t *testing.T) { Unprivileged(t, test) })
	}
}

// Unprivileged runs test in a new process that is not root's.
func Unprivileged(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	var attr syscall.SysProcAttr
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	Rerun(t, &attr, test)
}

// WithTracefs runs test in a new process that has tracefs mounted, for itself alone.
func WithTracefs(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	Rerun(t, &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}, func(t *testing.T) {
		err := syscall.Mount("nodev", "/sys/kernel/tracing", "tracefs", 0, "")
		if err != nil && !errors.Is(err, syscall.EBUSY) {
			testenv.Missing(t, "cannot mount tracefs: %v", err)
		}
		test(t)
	})
}

// Rerun runs test in a new process with those attributes, which may be nil.
func Rerun(t *testing.T, attr *syscall.SysProcAttr, test func(t *testing.T)) {
	t.Helper()
	if strings.HasSuffix(os.Getenv(rerunVariable), ":"+t.Name()) {
		test(t)
		return
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command(self, "-test.v", "-test.timeout=2m", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d:%s", rerunVariable, os.Geteuid(), t.Name()), "GORACE=atexit_sleep_ms=0")
	cmd.Dir, cmd.SysProcAttr = "/", attr
	output, err := cmd.CombinedOutput()
	switch {
	case cmd.Process == nil:
		testenv.Missing(t, "cannot start the test's own process: %v", err)
	case err == nil && bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("%s", output)
	case err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")):
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
}

// Descriptors returns how many perf events this process has open.
func Descriptors(t testing.TB) int {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	n := 0
	for _, entry := range entries {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.Contains(target, "[perf_event]") {
			n++
		}
	}
	return n
}

// Mappings returns how many ring buffers this process has mapped.
func Mappings(t testing.TB) int {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Count(maps, []byte("[perf_event]"))
}
