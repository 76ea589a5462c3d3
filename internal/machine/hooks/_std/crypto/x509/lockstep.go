package x509

import (
	"crypto/sha256"
	"encoding/hex"
	"internal/guest"
	"os"
)

// simTrusted reports whether c is for the one key with which a proxy can stand in for anybody.
func simTrusted(c *Certificate) bool {
	digest := sha256.Sum256(c.RawSubjectPublicKeyInfo)
	return os.Getenv(guest.TrustVariable) == hex.EncodeToString(digest[:])
}
