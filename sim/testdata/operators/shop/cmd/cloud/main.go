// Command cloud is a fake of a cloud's API.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	log.Print("listening")
	log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		region, _ := os.ReadFile("/shared/region")
		fmt.Fprintf(w, "%s", region)
	})))
}
