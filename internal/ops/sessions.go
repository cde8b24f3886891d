package ops

import (
	"context"
	"time"

	"mdmbatch/config"
)

// Users returns those whose tokens are valid now.
func (o *Ops) Users() map[string]config.User { return o.home.Users() }

// AddSession stores a console session, which stands for a token during its life. Both are given by their hashes.
func (o *Ops) AddSession(ctx context.Context, sessionHash, tokenHash string, life time.Duration) error {
	return o.store.AddSession(ctx, sessionHash, tokenHash, life)
}

// SessionToken returns the hash of the token that a session stands for, or nothing if the session is over.
func (o *Ops) SessionToken(ctx context.Context, sessionHash string) (string, error) {
	return o.store.SessionToken(ctx, sessionHash)
}

// EndSession ends a console session.
func (o *Ops) EndSession(ctx context.Context, sessionHash string) error {
	return o.store.EndSession(ctx, sessionHash)
}
