package rand

import (
	"internal/byteorder"
	"internal/guest"
)

func simSalted(seed uint64) uint64 { return seed ^ guest.Random.Salt(int64(seed)) }

func simSaltWords(seed *[32]byte) {
	for rest := seed[:]; len(rest) > 0; rest = rest[8:] {
		byteorder.LEPutUint64(rest, simSalted(byteorder.LEUint64(rest)))
		byteorder.BEPutUint64(rest, simSalted(byteorder.BEUint64(rest)))
	}
}
