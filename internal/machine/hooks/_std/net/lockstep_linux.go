package net

import "internal/guest"

// simInterfaces are those of a container. Index 0 stands for all of them.
func simInterfaces(index int) []Interface {
	all := []Interface{
		{Index: 1, MTU: 65536, Name: "lo", Flags: FlagUp | FlagRunning | FlagLoopback},
		{Index: 2, MTU: 1500, Name: "eth0", Flags: FlagUp | FlagRunning, HardwareAddr: append(HardwareAddr{2, 0}, guest.Network.Address[:]...)},
	}
	if index > len(all) {
		return nil
	}
	if index > 0 {
		return all[index-1 : index]
	}
	return all
}

// simAddresses takes nil for all interfaces.
func simAddresses(of *Interface) (addresses []Addr) {
	if of == nil || of.Index == 1 {
		addresses = append(addresses, &IPNet{IP: IPv4(127, 0, 0, 1), Mask: CIDRMask(8, 32)})
	}
	if own := guest.Network.Address; of == nil || of.Index == 2 {
		addresses = append(addresses, &IPNet{IP: IPv4(own[0], own[1], own[2], own[3]), Mask: CIDRMask(32, 32)})
	}
	return addresses
}
