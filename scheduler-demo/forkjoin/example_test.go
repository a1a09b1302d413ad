package forkjoin_test

import (
	"fmt"
	"log"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

func fibonacci(w *forkjoin.Worker, n int, result *int) {
	if n < 2 {
		*result = n
		return
	}
	var terms [2]int
	w.Fork(2,
		func(w *forkjoin.Worker, i int) { fibonacci(w, n-1-i, &terms[i]) },
		func(*forkjoin.Worker) { *result = terms[0] + terms[1] })
}

func Example() {
	s, err := forkjoin.New(forkjoin.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	var result int
	s.Run(func(w *forkjoin.Worker) { fibonacci(w, 20, &result) })
	fmt.Println(result)
	// Output: 6765
}
