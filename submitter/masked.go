package submitter

import (
	"context"
	"errors"
	"slices"
)

// Masked returns a Type whose replies and errors hold none of the target's secrets, although those of t
// may. HTTP needs no such help.
func Masked(t Type) Type {
	return func(target Target) (Submitter, error) {
		if len(target.Secrets())+len(target.PossibleSecrets()) == 0 {
			return t(target)
		}
		secrets := newMasker(secretList{certain: target.Secrets(), possible: target.PossibleSecrets()})
		inner, err := t(target)
		if err != nil {
			return nil, errors.New(secrets.forPeople(err.Error()))
		}
		masked := maskedSubmitter{inner, secrets}
		if pinger, ok := inner.(Pinger); ok {
			return maskedPinger{masked, pinger}, nil
		}
		return masked, nil
	}
}

type maskedSubmitter struct {
	Submitter
	secrets *masker
}

func (s maskedSubmitter) Submit(req *Request) Reply { return s.mask(s.Submitter.Submit(req)) }

func (s maskedSubmitter) mask(reply Reply) Reply {
	reply.editReason(s.secrets.forPeople(reply.Reason))
	reply.Warning = s.secrets.forPeople(reply.Warning)
	reply.Codes = s.maskEach(reply.Codes)
	reply.Captured = s.maskEach(reply.Captured)
	reply.PerRecord = slices.Clone(reply.PerRecord)
	for i, outcome := range reply.PerRecord {
		reply.PerRecord[i] = s.mask(outcome)
	}
	return reply
}

// maskEach works on a copy, since a submitter may put one slice into many replies.
func (s maskedSubmitter) maskEach(values []string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = s.secrets.value(value)
	}
	return values
}

type maskedPinger struct {
	maskedSubmitter
	pinger Pinger
}

func (s maskedPinger) Ping(ctx context.Context) (Reply, bool) {
	reply, down := s.pinger.Ping(ctx)
	return s.mask(reply), down
}
