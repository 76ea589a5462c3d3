package x509

import (
	"crypto/sha256"
	"encoding/hex"
	"internal/guest"
	"os"
)

// simTrusted reports whether c is the one certificate that the process takes for any server's.
func simTrusted(c *Certificate) bool {
	digest := sha256.Sum256(c.Raw)
	return os.Getenv(guest.TrustVariable) == hex.EncodeToString(digest[:])
}
