// Command tiny plays the part that its first argument names, and prints what it sees.
package main

import (
	"fmt"
	"os"
)

var parts = map[string]func(){}

func main() { parts[os.Args[1]]() }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func say(values ...any) { fmt.Println(values...) }
