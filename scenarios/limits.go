package scenarios

import "time"

// The limits on one run. Those on one file are in package yamlfile.
const (
	// MaxSimulatedTime bounds each duration, and the sum of a run's sleeps and keeps.
	MaxSimulatedTime = 30 * 24 * time.Hour
	// MaxNodes counts the nodes of all groups.
	MaxNodes = 5000
	// MaxSteps counts the steps of all variants.
	MaxSteps = 10_000
	// MaxVariants is for one scenario.
	MaxVariants = 100
	// MaxReplicas is for one controller.
	MaxReplicas = 9
	// MaxRemembered counts the names that steps give with `as`.
	MaxRemembered = 200
	// MaxObjects counts the objects that a run applies, copies included.
	MaxObjects = 100_000
	// MaxManifestBytes is the JSON of the manifests in a run's steps, without copies.
	MaxManifestBytes = 64 << 20
)

// The limits on what else can be repeated.
const (
	// maxEntries is for a scenario's nevers, pod rules, node groups, tags and checkers, each.
	maxEntries = 10_000
	// maxControllers is for a scenario, and for each of its variants.
	maxControllers = 100
	// maxScenarios is for one file.
	maxScenarios = 1000
)
