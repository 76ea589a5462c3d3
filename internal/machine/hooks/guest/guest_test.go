package guest

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// exchange carries packets both ways until there are none. Like a conductor, it numbers the processes, and
// finds the listener, which is the first socket of b.
func exchange(a, b *Stack) {
	carry := func(from, to *Stack, sender uint32) {
		payload := from.Outbox
		for from.Outbox = nil; len(payload) > 0; {
			p, data, rest := NextPacket(payload)
			if p.Sender.Process, payload = sender, rest; p.Kind == Open {
				p.Receiver = Handle{2, FirstSocket}
			}
			to.Deliver(p.Append(nil, data))
		}
	}
	for len(a.Outbox)+len(b.Outbox) > 0 {
		carry(a, b, 1)
		carry(b, a, 2)
	}
}

func connect(t rapid.TB, from, to *Stack) (client, server *Socket) {
	listener, client := to.NewSocket(), from.NewSocket()
	if err := max(listener.Bind(Endpoint{Port: 80}), listener.Listen()); err != 0 {
		t.Fatalf("listening: errno %d", err)
	}
	client.Connect(Endpoint{to.Address, 80})
	exchange(from, to)
	server, err := listener.Accept()
	if err != 0 || !client.HasPeer() {
		t.Fatalf("accepting: errno %d", err)
	}
	return client, server
}

func TestAStreamArrivesWholeAndWithinTheWindow(t *testing.T) {
	source := make([]byte, 4*Window)
	new(Stream).Fill(source)
	rapid.Check(t, func(t *rapid.T) {
		a := &Stack{Address: IP{10, 0, 0, 1}}
		b := rapid.SampledFrom([]*Stack{a, {Address: IP{10, 0, 0, 2}}}).Draw(t, "peer")
		client, server := connect(t, a, b)
		sent, arrived, buffer := 0, []byte(nil), make([]byte, Window)
		sizes := rapid.SampledFrom([]int{1, 1000, Window / 2, Window})
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				n, _ := client.Write(source[sent:min(sent+sizes.Draw(t, "size"), len(source))])
				if sent += n; sent-len(arrived) > Window {
					t.Fatalf("%d bytes are under way", sent-len(arrived))
				}
			},
			"read": func(t *rapid.T) {
				n, _ := server.Read(buffer[:sizes.Draw(t, "size")])
				arrived = append(arrived, buffer[:n]...)
			},
			"exchange": func(*rapid.T) { exchange(a, b) },
		})
		client.Close()
		exchange(a, b)
		n, err := server.Read(buffer)
		for ; n > 0; n, err = server.Read(buffer) {
			arrived = append(arrived, buffer[:n]...)
		}
		if err != 0 || !bytes.Equal(arrived, source[:sent]) {
			t.Fatalf("%d of %d bytes arrived, then errno %d", len(arrived), sent, err)
		}
	})
}

func TestWritingToAClosedSocketResetsTheConnection(t *testing.T) {
	a, b := &Stack{Address: IP{10, 0, 0, 1}}, &Stack{Address: IP{10, 0, 0, 2}}
	client, server := connect(t, a, b)
	server.Close()
	for _, expected := range []Errno{0, ErrBrokenPipe} {
		exchange(a, b)
		if _, err := client.Write([]byte("x")); err != expected {
			t.Fatalf("errno %d, expected %d", err, expected)
		}
	}
}

func TestAPacketForAnEarlierSocketMissesItsSuccessor(t *testing.T) {
	a, b := &Stack{Address: IP{10, 0, 0, 1}}, &Stack{Address: IP{10, 0, 0, 2}}
	client, server := connect(t, a, b)
	server.Write([]byte("late"))
	client.Close()
	successor := a.NewSocket()
	successor.Connect(Endpoint{b.Address, 80})
	exchange(a, b)
	if n, err := successor.Read(make([]byte, 4)); successor.Descriptor != client.Descriptor || err != ErrAgain {
		t.Fatalf("read %d bytes, errno %d", n, err)
	}
}

func TestAnEndpointSurvivesAsAWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if e := rapid.Make[Endpoint]().Draw(t, "endpoint"); EndpointOf(e.Word()) != e || e.Word()&PipeBit != 0 {
			t.Fatalf("it became %#x", e.Word())
		}
	})
}

func TestStampsOrderKeysByTheirLastTouch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stamps Stamps
		var expected []uint64
		random := Stream(rapid.Uint64().Draw(t, "seed"))
		for range rapid.IntRange(0, 2000).Draw(t, "touches") {
			hash := uint64(random.Below(1500)) << 4
			stamps.Touch(hash)
			expected = append(slices.DeleteFunc(expected, func(other uint64) bool { return other == hash }), hash)
		}
		hashes := slices.Sorted(slices.Values(expected))
		for place, index := range stamps.Order(hashes) {
			if hashes[index] != expected[place] {
				t.Fatalf("place %d has %d, expected %d", place, hashes[index], expected[place])
			}
		}
	})
}
