// Program makes every kind of update in one function, for a test to disassemble.
package main

import "github.com/sdekit/sdekit/sde"

var (
	lib      = sde.NewLibrary("program")
	hits     = lib.Counter("hits")
	busy     = lib.FloatCounter("busy")
	depth    = lib.Gauge("depth")
	wait     = lib.Recorder("wait")
	requests = lib.CounterVec("requests", []string{"code"})
	solve    = lib.Region("solve")
	task     = lib.Flow("task")
	step     = lib.Barrier("step")
)

//go:noinline
func work() {
	span := solve.Begin()
	hits.Inc()
	busy.Add(0.5)
	depth.Set(1)
	wait.Record(2)
	requests.With("200").Add(2)
	task.Send(1, 8)
	task.Await().Recv(1)
	step.Begin(1, 1).End()
	span.End()
}

func main() { work() }
