// Package notify tells a webhook about events. River keeps each event until it has been posted.
package notify

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"mdmbatch/config"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
)

// Filter returns an Announce that passes on the events that the settings ask for, or nil if they ask for none.
func Filter(settings config.Notify, announce store.Announce) store.Announce {
	if settings.URL == "" {
		return nil
	}
	return func(ctx context.Context, tx *sql.Tx, e task.Event) error {
		if !slices.Contains(settings.On, string(e.Kind)) {
			return nil
		}
		return announce(ctx, tx, e)
	}
}

var client = &http.Client{
	Timeout: 10 * time.Second,
	// Following a redirect would turn the POST into a GET, and lose the event.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Post makes one attempt. Its error leaves out the URL, which is often the secret.
func Post(ctx context.Context, to string, e task.Event) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to, bytes.NewReader(body))
	if err != nil {
		return errors.New("notify.url is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", e.ID)
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("notify.url: %w", failure.Err)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("notify.url answered %d", resp.StatusCode)
	}
	return nil
}
