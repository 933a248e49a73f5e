package store

import (
	"database/sql"

	"github.com/sheaf/sheaf/batch/job"
)

// Secret gives the secret with this name. The first call stores fresh as its value.
func (s *Store) Secret(name, fresh string) (secret string, err error) {
	if err := s.execSynced("INSERT OR IGNORE INTO secrets VALUES (?, ?)", name, fresh); err != nil {
		return "", err
	}
	err = s.read("SELECT value FROM secrets WHERE name = ?", func(rows *sql.Rows) error { return rows.Scan(&secret) }, name)
	return secret, err
}

// CreateEndpoint stores an endpoint as that of a key.
func (s *Store) CreateEndpoint(key int64, e *job.Endpoint) error {
	return s.execSynced("INSERT INTO webhook_endpoints VALUES (?, ?, ?, ?)", e.ID, key, asJSON(&e.Webhook), instant{&e.CreatedAt})
}

// Endpoints lists those of a key, or of AnyKey, oldest first.
func (s *Store) Endpoints(key int64) (endpoints []job.Endpoint, err error) {
	err = s.read("SELECT id, webhook, created_at FROM webhook_endpoints WHERE ? IN (0, api_key) ORDER BY rowid", func(rows *sql.Rows) error {
		var e job.Endpoint
		err := rows.Scan(&e.ID, asJSON(&e.Webhook), instant{&e.CreatedAt})
		endpoints = append(endpoints, e)
		return err
	}, key)
	return endpoints, err
}

// DeleteEndpoint removes an endpoint, takes it off the jobs that name it, and gives up their unsent events.
func (s *Store) DeleteEndpoint(id string) error {
	return s.execSynced(`UPDATE outbox SET status = 'failed', last_error = 'the endpoint was deleted', due_at = NULL WHERE endpoint = ?1 AND due_at IS NOT NULL;
		UPDATE jobs SET settings = json_remove(settings, '$.webhook') WHERE expired < 2 AND settings ->> '$.webhook.endpoint_id' = ?1;
		DELETE FROM webhook_endpoints WHERE id = ?1`, id)
}
