// Package yamlfile keeps the names of an earlier release.
//
// Deprecated: use scenarios.Load and reconcilers.Load, whose errors are scenarios.Errors.
package yamlfile

import (
	"reflect"
	"time"

	"github.com/lockstep/lockstep/internal/spelling"
	moved "github.com/lockstep/lockstep/internal/yamlfile"
)

// Deprecated: see the package.
type (
	Document = moved.Document
	Error    = moved.Error
	Errors   = moved.Errors
	Field    = moved.Field
)

// Deprecated: see the package.
const (
	MaxFileSize     = moved.MaxFileSize
	MaxValues       = moved.MaxValues
	MaxExpandedSize = moved.MaxExpandedSize
	MaxDepth        = moved.MaxDepth
)

// Deprecated: see the package.
func Nearest(word string, valid []string) string {
	return spelling.Nearest(word, valid)
}

// Deprecated: see the package.
func Parse(file string, data []byte) ([]*Document, Errors) {
	return moved.Parse(file, data)
}

// Deprecated: see the package.
func ParseDuration(text string) (time.Duration, error) {
	return moved.ParseDuration(text)
}

// Deprecated: see the package.
func Read(path string) ([]*Document, Errors) {
	return moved.Read(path)
}

// Deprecated: see the package.
func ReadBytes(path string) (data []byte, err error) {
	return moved.ReadBytes(path)
}

// Deprecated: see the package.
func Text(data []byte) []byte {
	return moved.Text(data)
}

// Deprecated: see the package.
func Unknown(what, word string, valid []string) string {
	return spelling.Unknown(what, word, valid)
}

// Deprecated: see the package.
func Fields(structType reflect.Type) []Field {
	return moved.Fields(structType)
}
