package maps

import (
	"internal/abi"
	"internal/guest"
	"unsafe"
)

// A map whose keys hold pointers is laid out by their addresses, and those depend on every allocation
// before them. A simulated process walks such a map in the order in which its keys were stored instead.

// simStamp notes that a key is being stored.
func simStamp(typ *abi.MapType, key unsafe.Pointer) {
	if simHashesAddresses(typ.Key) {
		guest.MapKeys.Touch(simIdentity(typ, key))
	}
}

func simIdentity(typ *abi.MapType, key unsafe.Pointer) uint64 {
	return uint64(typ.Hasher(abi.NoEscape(key), 0))
}

func simHashesAddresses(key *abi.Type) bool {
	if !key.Pointers() {
		return false
	}
	switch key.Kind() {
	case abi.String:
		return false
	case abi.Array:
		return simHashesAddresses(key.Elem())
	case abi.Struct:
		for _, field := range key.StructType().Fields {
			if simHashesAddresses(field.Typ) {
				return true
			}
		}
		return false
	}
	return true
}

// simWalk is a copy of a map's keys, and the order in which to visit them.
type simWalk struct {
	keys  unsafe.Pointer
	order []int
}

// simWalking, as an iterator's dirIdx, says that its tab is a *simWalk.
const simWalking = -2

// simBeginWalk takes over an iterator that has just been initialized, if its map needs that. A map of one
// group does not: its slots fill in order.
func (it *Iter) simBeginWalk() {
	typ := it.typ
	if it.m.dirLen <= 0 || !simHashesAddresses(typ.Key) {
		return
	}
	walk := new(simWalk)
	walk.keys = newarray(typ.Key, int(it.m.used))
	identities := make([]uint64, 0, it.m.used)
	plain := *it
	for plain.Next(); plain.key != nil; plain.Next() {
		if !typ.Key.Equal(plain.key, plain.key) {
			return // a NaN cannot be looked up again
		}
		typedmemmove(typ.Key, walk.key(typ, len(identities)), plain.key)
		identities = append(identities, simIdentity(typ, plain.key))
	}
	walk.order = guest.MapKeys.Order(identities)
	it.dirIdx, it.tab = simWalking, (*table)(unsafe.Pointer(walk))
}

// simNext starts at a seeded key, as any iteration does, and skips those that have been deleted since.
func (it *Iter) simNext() {
	walk := (*simWalk)(unsafe.Pointer(it.tab))
	for count := uint64(len(walk.order)); it.entryIdx < count; {
		index := walk.order[(it.entryOffset%count+it.entryIdx)%count]
		it.entryIdx++
		if key, elem, found := it.m.getWithKey(it.typ, walk.key(it.typ, index)); found {
			it.key, it.elem = key, elem
			return
		}
	}
	it.key, it.elem = nil, nil
}

func (w *simWalk) key(typ *abi.MapType, index int) unsafe.Pointer {
	return unsafe.Add(w.keys, uintptr(index)*typ.Key.Size_)
}
