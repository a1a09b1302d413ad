// Bench measures sdekit and its peers in turns, and prints the ratio of their
// median costs beside the target for that ratio.
//
//	go run -C bench .                          # every row
//	go run -C bench . -rows '^counter' -rounds 15
//
// A row named with /2 runs two goroutines on one object; its cost is that of one
// operation to one goroutine. PAPI needs a C compiler and libpapi-dev. The exit
// status is 1 if a contender computed a wrong result, and never depends on time.
//
// To add a row, write a function for each contender and list them in rows.go.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

func main() {
	pattern := flag.String("rows", "", "run the rows whose names match this `regexp`")
	list := flag.Bool("list", false, "describe the rows instead of running them")
	var p plan
	flag.IntVar(&p.rounds, "rounds", 7, "measurements of each contender")
	flag.DurationVar(&p.window, "time", 40*time.Millisecond, "length of one measurement")
	flag.Parse()
	if flag.NArg() > 0 || p.rounds < 1 || p.window <= 0 {
		flag.Usage()
		os.Exit(2)
	}

	var err error
	if request := os.Getenv(childVariable); request != "" {
		err = serveParent(request)
	} else {
		err = run(*pattern, *list, p)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(pattern string, list bool, p plan) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(allRows(), func(r row) bool { return !chosen.MatchString(r.name) })
	if len(rows) == 0 {
		return errors.New("no row matches; -list shows them")
	}
	if list {
		describe(os.Stdout, rows)
		return nil
	}
	defer removePAPIProgram()
	defer removeWorkFolder()
	t := newTable(os.Stdout, p)
	for _, r := range rows {
		results, err := p.measure(r)
		if err != nil {
			return err
		}
		t.print(r, results)
	}
	t.printSummary()
	return nil
}
