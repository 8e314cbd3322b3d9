// Spends its time in Go and in C, and writes its own CPU profile to stdout.
package main

/*
__attribute__((noinline)) static unsigned spin_in_c(unsigned state) {
    for (int i = 0; i < 5000000; i++)
        state = state * 1664525u + (state >> 7) + 1;
    return state;
}
*/
import "C"

import (
	"os"
	"runtime/pprof"
	"time"
)

func step(state uint32) uint32 {
	return state*1664525 + state>>7 + 1
}

func stepTwice(state uint32) uint32 {
	return step(step(state))
}

//go:noinline
func spinInGo(state uint32) uint32 {
	for i := 0; i < 5000000; i++ {
		state = stepTwice(state)
	}
	return state
}

func main() {
	if err := pprof.StartCPUProfile(os.Stdout); err != nil {
		panic(err)
	}
	state := uint32(1)
	for start, rounds := time.Now(), 0; rounds < 20 || time.Since(start) < 300*time.Millisecond; rounds++ {
		state = uint32(C.spin_in_c(C.uint(spinInGo(state))))
	}
	pprof.StopCPUProfile()
	println(state)
}
