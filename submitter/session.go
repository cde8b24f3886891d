package submitter

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// A session holds the headers with which a target's requests go now, and makes new ones when the target
// refuses the login. It may be used by many goroutines, which share one renewal.
type session struct {
	// target is as it was opened. A renewal works on a copy.
	target   Target
	endpoint endpoint
	head     atomic.Pointer[head]
	renewing sync.Mutex
}

// A head is what all requests have in common for as long as a login lasts. It never changes.
type head struct {
	// lines holds the headers, ready to be written.
	lines []byte
	// closes is true when the administrator asks for a new connection for each request.
	closes bool
	// own lists the secrets of this head. secrets masks them and those of the head before, which a reply may still echo.
	own     secretList
	secrets *masker
}

func newSession(t Target, e endpoint) (*session, error) {
	first, err := newHead(t, e, secretList{})
	if err != nil {
		return nil, err
	}
	s := &session{target: t, endpoint: e}
	s.head.Store(first)
	return s, nil
}

func (s *session) current() *head { return s.head.Load() }

// renew is called when the target has answered 401 to a request with that head. It reads the settings'
// files anew, asks the login again, and returns the head to try next, or nil if that would be the same.
func (s *session) renew(refused *head) (*head, error) {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	if current := s.current(); current != refused {
		return current, nil // Another request has met the 401 first.
	}
	t := s.target
	var err error
	if t.Submitter, err = t.RereadLogin(); err != nil {
		return nil, err
	}
	next, err := newHead(t, s.endpoint, refused.own)
	if err != nil || bytes.Equal(next.lines, refused.lines) {
		return nil, err
	}
	s.head.Store(next)
	return next, nil
}

func newHead(t Target, e endpoint, earlier secretList) (*head, error) {
	all, err := headersOfSettings(t, e)
	if err != nil {
		return nil, err
	}
	if err := logIn(t, e, all); err != nil {
		return nil, fmt.Errorf("%w%s", err, withheldNote(t.Withheld))
	}
	if err := all.addFromTask(t.TaskHeaders); err != nil {
		return nil, err
	}
	own := secretsOf(t, e, all.get("Authorization"))
	return &head{lines: all.lines(), closes: all.closeConnection(), own: own, secrets: newMasker(own, earlier)}, nil
}

// withheldNote returns the end of a reason, which names the settings that the target was not given.
func withheldNote(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return ". Set for another host, and so withheld from this one: " + strings.Join(keys, ", ") +
		". Set what this host needs beside its Submitter.url"
}
