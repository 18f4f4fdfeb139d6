// Twin of hello.lam.
package main

import "fmt"

func main() {
	fmt.Println("Hello, world")
}
