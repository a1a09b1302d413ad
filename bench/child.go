package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// Memory is measured in a new process, where no earlier trial has left storage
// to reuse, and whose many Ps cannot change what later trials run on.
const (
	childVariable = "SDEKIT_BENCH_CHILD"
	childProcs    = 64
)

func childRequest(r row, contender int) string { return fmt.Sprint(r.name, " ", contender) }

func askChild(r row, contender int) (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childVariable+"="+childRequest(r, contender), fmt.Sprint("GOMAXPROCS=", childProcs))
	return costFrom(cmd)
}

func serveParent(request string) error {
	for _, r := range allRows() {
		for i, contender := range r.contenders() {
			if childRequest(r, i) == request {
				cost, err := new(trial).run(contender.run)
				fmt.Println(cost)
				return err
			}
		}
	}
	return fmt.Errorf("%s=%s names no contender", childVariable, request)
}

// costFrom runs a program that prints one number.
func costFrom(cmd *exec.Cmd) (float64, error) {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint.String()))
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}
