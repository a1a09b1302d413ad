// Ends takes the steps that its arguments name, in order.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/sde"
)

var (
	steps   = sde.NewLibrary("ends").Counter("steps")
	rest    = os.Args[1:]
	signals = make(chan os.Signal, 1)
)

func main() {
	log.SetFlags(log.Lshortfile)
	defer fmt.Println("deferred")
	takeSteps()
}

func takeSteps() {
	for len(rest) > 0 {
		step := rest[0]
		rest = rest[1:]
		steps.Inc()
		take(step)
	}
}

func take(step string) {
	switch step {
	case "exit0":
		os.Exit(0)
	case "exit3":
		os.Exit(3)
	case "fatal":
		log.Fatal("fatal")
	case "panic":
		panic("panic")
	case "nil":
		var p *int
		*p = 1
	case "recover-main":
		defer func() { fmt.Println(recover()) }()
		main()
	case "goexit":
		go func() { time.Sleep(100 * time.Millisecond); takeSteps() }()
		runtime.Goexit()
	case "int":
		raise(syscall.SIGINT)
	case "term":
		raise(syscall.SIGTERM)
	case "pause":
		time.Sleep(100 * time.Millisecond)
	case "notify":
		signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	case "receive":
		fmt.Println(<-signals)
	case "stop":
		signal.Stop(signals)
	case "reset":
		signal.Reset()
	case "ignore":
		signal.Ignore(syscall.SIGINT, syscall.SIGTERM)
	case "ignored":
		fmt.Println(signal.Ignored(syscall.SIGINT), signal.Ignored(syscall.SIGTERM))
	case "context":
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT)
		defer stop()
		raise(syscall.SIGINT)
		<-ctx.Done()
		fmt.Println(context.Cause(ctx))
	case "agent":
		defer agent.Start().Stop()
		takeSteps()
	case "child":
		out, err := exec.Command(os.Args[0], "pause").Output()
		fmt.Println(string(out), err)
	case "die-int", "die-term":
		take(step[len("die-"):])
		time.Sleep(time.Minute)
	default:
		log.Fatalf("no step %q", step)
	}
}

func raise(sig syscall.Signal) {
	if err := syscall.Kill(os.Getpid(), sig); err != nil {
		log.Fatal(err)
	}
}
