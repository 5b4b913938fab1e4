// Loops without calls, which only a signal can pre-empt, beside collections, growing stacks and nil faults.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func size(t *tree) int {
	if t == nil {
		return 0
	}
	return 1 + size(t.left) + size(t.right)
}

func faults(t *tree) (count int) {
	defer func() {
		if recover() != nil {
			count = 1
		}
	}()
	return size(t.left)
}

func main() {
	runtime.GOMAXPROCS(3)
	go func() {
		for {
		}
	}()
	var sums [6]uint64
	var group sync.WaitGroup
	for i := range sums {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			for round := 0; round < 5; round++ {
				sum := sums[i] + uint64(size(grow(14))+faults(nil)+i)
				for turn := 0; turn < 3000000; turn++ {
					sum = sum*6364136223846793005 + 1
				}
				sums[i] = sum
				runtime.GC()
			}
		}(i)
	}
	group.Wait()
	fmt.Println(sums)
}
