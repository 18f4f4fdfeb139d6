// Twin of channel.lam.
package main

import (
	"fmt"
	"sync"
)

func main() {
	pairs, messages, capacity := argument(1), argument(2), argument(3)
	numbers, sums := make(chan int, capacity), make(chan int)
	var senders sync.WaitGroup
	for range pairs {
		go func() {
			sum := 0
			for n := range numbers {
				sum += n
			}
			sums <- sum
		}()
		senders.Add(1)
		go func() {
			defer senders.Done()
			for n := 1; n <= messages; n++ {
				numbers <- n
			}
		}()
	}
	senders.Wait()
	close(numbers)
	total := 0
	for range pairs {
		total += <-sums
	}
	fmt.Println(total)
}
