// Command main replaces a file that holds a chart.Release with its manifests, both as JSON.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/lockstep/lockstep/internal/build/chart"
)

func main() {
	if err := render(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func render(file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var release chart.Release
	if err := json.Unmarshal(content, &release); err != nil {
		return err
	}
	manifests, err := release.Render()
	if err != nil {
		return err
	}
	if content, err = json.Marshal(manifests); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}
