package shell

// What one Command may use before it ends with 137.
const (
	maxMemoryBytes = 16 << 20 // variables, arguments and parsed scripts
	maxValueBytes  = 4 << 20  // what a program holds of its input
	maxWordBytes   = 1 << 20  // the expanded words of one command
	maxTasks       = 256
	maxCallDepth   = 256
)

// What a script may be before it is not followed.
const (
	maxScriptBytes  = 128 << 10
	maxScriptDepth  = 256
	maxPatternBytes = 4 << 10
)

const (
	maxEndedJobs    = 1024
	maxDescriptors  = 256
	pipeBufferBytes = 64 << 10
)
