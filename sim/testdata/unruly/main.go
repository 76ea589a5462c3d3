// Command unruly is a controller that gets ready, and goes wrong when it is asked to stop.
package main

import (
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

func main() {
	address, way := os.Args[1], os.Args[2]
	if way == "exit" {
		log.Fatal("the flux capacitor is missing", strings.Repeat("\nusage", 100), "\ngiving up")
	}
	if way == "recover" {
		log.Print("Observed a panic: nil widget")
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	if way != "sulk" {
		go func() {
			log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
		}()
	}
	<-stop
	goWrong(way)
}

//go:noinline
func goWrong(way string) {
	if way == "panic" {
		panic("out of widgets")
	}
	for end := time.Now().Add(time.Hour); time.Now().Before(end); {
	}
}
