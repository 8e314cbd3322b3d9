// Prints the runtime profile that the argument names, as text.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte

func main() {
	runtime.MemProfileRate = 512
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	var lock sync.Mutex
	var workers sync.WaitGroup
	for i := 0; i < 8; i++ {
		workers.Add(1)
		go func() {
			lock.Lock()
			kept = append(kept, make([]byte, 1000))
			time.Sleep(2 * time.Millisecond)
			lock.Unlock()
			workers.Done()
			select {}
		}()
	}
	workers.Wait()
	runtime.GC()
	pprof.Lookup(os.Args[1]).WriteTo(os.Stdout, 1)
}
