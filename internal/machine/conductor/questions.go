package conductor

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/machine/hooks/guest"
)

type answer struct {
	guest.Answer
	text string
}

func result(n int) answer      { return answer{Answer: guest.Answer{Result: int64(n)}} }
func value(word uint64) answer { return answer{Answer: guest.Answer{Value: word}} }

func failure(err error) answer {
	errno, ok := errors.AsType[unix.Errno](err)
	if !ok {
		errno = unix.EIO
	}
	return result(-int(errno))
}

// hurried is for an answer after which some process is due.
func (a answer) hurried() answer {
	a.Hurry = true
	return a
}

// answer takes the arguments that package guest describes for each question.
func (c *Conductor) answer(p *process, question guest.Question, call [7]uint64, text string) answer {
	switch question {
	case guest.AskSyscall:
		return c.answerSyscall(p, call, text)
	case guest.AskPath:
		return c.answerPath(p, call, text)
	case guest.AskSource:
		return answer{text: p.FullPath(text)}
	case guest.AskBind:
		if text != "" {
			return c.ports.bindName(p, text)
		}
		return c.ports.bind(p, guest.EndpointOf(call[0]))
	case guest.AskLookup:
		return c.ports.lookUpName(p, text)
	case guest.AskListen:
		c.ports.listen(p, guest.EndpointOf(call[0]), uint32(call[1]))
	case guest.AskUnlisten:
		c.ports.unlisten(p, guest.EndpointOf(call[0]), uint32(call[1]))
	case guest.AskPipe:
		return c.makePipe(p, uint32(call[0]), uint32(call[1]))
	case guest.AskSpawn:
		return c.spawn(p, call, text)
	case guest.AskStall:
		return c.visit(p, call[0], call[1] == 1, text)
	case guest.AskNote:
		c.events = append(c.events, Event{Note: &Note{Process: p.Name, At: c.Now(), Text: text}})
	case guest.AskStackWanted:
		if c.ports.wantStacks[text] {
			return result(1)
		}
	default:
		return failure(unix.ENOSYS)
	}
	return answer{}
}
