package store

import (
	"context"
	"time"
)

// AddSession notes that a browser has traded a token for a cookie. Only the hashes of the two are stored.
func (s *Store) AddSession(ctx context.Context, sessionHash, tokenHash string, life time.Duration) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM web_session WHERE expires_ms < {nowMs}`); err != nil {
			return err
		}
		return t.exec(`INSERT INTO web_session (session_hash, token_hash, expires_ms) VALUES ($1, $2, {nowMs} + $3)`, sessionHash, tokenHash, life.Milliseconds())
	})
}

// SessionToken returns the hash of the token behind a session, or "" if it is unknown or has expired.
func (s *Store) SessionToken(ctx context.Context, sessionHash string) (tokenHash string, err error) {
	err = s.read(ctx).get(&tokenHash, `SELECT coalesce(max(token_hash), '') FROM web_session WHERE session_hash = $1 AND expires_ms > {nowMs}`, sessionHash)
	return tokenHash, err
}

// EndSession signs a browser out.
func (s *Store) EndSession(ctx context.Context, sessionHash string) error {
	return s.write(ctx, func(t *tx) error { return t.exec(`DELETE FROM web_session WHERE session_hash = $1`, sessionHash) })
}
