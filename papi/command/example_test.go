package command_test

import (
	"fmt"
	"log"
	"os/exec"

	"github.com/sdekit/sdekit/papi/command"
)

func ExampleMeasure() {
	result, err := command.Measure(
		func() *exec.Cmd { return exec.Command("ls", "-R") },
		command.Options{Events: []string{"perf::page-faults", "PAPI_TOT_INS?"}, Repeat: 5},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range result.Summary().Events {
		fmt.Println(s.Name, s.Mean, "±", s.StdDev)
	}
}
