package store

import (
	"database/sql"

	"github.com/sheaf/sheaf/batch/job"
)

// Secret gives the secret with this name. The first call stores fresh as its value.
func (s *Store) Secret(name, fresh string) (secret string, err error) {
	err = s.writer.QueryRow("INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value RETURNING value", name, fresh).Scan(&secret)
	return secret, s.wrap(err)
}

// CreateEndpoint stores an endpoint.
func (s *Store) CreateEndpoint(e *job.Endpoint) error {
	return s.exec("INSERT INTO webhook_endpoints VALUES (?, ?, ?)", e.ID, asJSON(&e.Webhook), instant{&e.CreatedAt})
}

// Endpoints lists the endpoints, oldest first.
func (s *Store) Endpoints() (endpoints []job.Endpoint, err error) {
	err = s.read("SELECT id, webhook, created_at FROM webhook_endpoints ORDER BY rowid", func(rows *sql.Rows) error {
		var e job.Endpoint
		err := rows.Scan(&e.ID, asJSON(&e.Webhook), instant{&e.CreatedAt})
		endpoints = append(endpoints, e)
		return err
	})
	return endpoints, err
}

// DeleteEndpoint removes an endpoint, takes it off the jobs that name it, and gives up their unsent events.
func (s *Store) DeleteEndpoint(id string) error {
	const naming = "settings ->> '$.webhook.endpoint_id' = ?1"
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE outbox SET status = 'failed', last_error = 'the endpoint was deleted', due_at = NULL
				WHERE due_at IS NOT NULL AND job IN (SELECT no FROM jobs WHERE `+naming+`);
			UPDATE jobs SET settings = json_remove(settings, '$.webhook') WHERE `+naming+`;
			DELETE FROM webhook_endpoints WHERE id = ?1`, id)
		return err
	})
}
