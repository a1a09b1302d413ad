package sampler

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/testenv"
)

func TestUpdateInACallbackFromC(t *testing.T) {
	if !rt.Fast() {
		t.Skip("the program is built without this test's flags, so once is enough")
	}
	testenv.Tool(t, "gcc")
	var file bytes.Buffer
	cmd := exec.Command(testenv.Tool(t, "go"), "run", "./testdata/callback")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=1"), &file, t.Output()
	check(t, cmd.Run())
	r := parse(t, &file)
	r.want(t, 10_000, "^main.callback ")
	r.want(t, 7000, "^main.callback .* main._Cfunc_from_go main.main runtime.main $")
}
