// Package scenarios is the scenario format: its types, its loader and its validation.
//
// A [Scenario] comes from [Load] or is written in Go. Either way it is plain data whose JSON has the keys
// of the file. [Scenario.Runs] turns it into one self-contained [Run] for each variant. Mistakes come
// back all at once, as [Errors].
//
// The folders below this package hold the library of scenarios. The reference for the format is
// docs/scenarios.md.
package scenarios

//go:generate go test ./internal/schema -run TestSchemaIsCurrent -update
