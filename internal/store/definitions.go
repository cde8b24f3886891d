package store

import (
	"context"
	"database/sql"
	"errors"

	"mdmbatch/internal/store/task"
	"mdmbatch/problem"
)

const selectDefinition = `SELECT task_definition_id, task_name,
	coalesce(task_launch_action_data, '') AS task_launch_action_data, coalesce(metadata_key, '') AS metadata_key,
	coalesce(process_group, '') AS process_group FROM taskdefinition `

// Definitions returns all definitions, by id.
func (s *Store) Definitions(ctx context.Context) ([]task.Definition, error) {
	return list[task.Definition](s.read(ctx), selectDefinition+`ORDER BY task_definition_id`)
}

// Definition finds a definition by its name, in any letter case, or by its id.
func (s *Store) Definition(ctx context.Context, name string) (d task.Definition, err error) {
	err = s.read(ctx).get(&d, selectDefinition+`WHERE lower(task_name) = lower($1) OR CAST(task_definition_id AS TEXT) = $1
		ORDER BY lower(task_name) = lower($1) DESC LIMIT 1`, storable(name, maxReason))
	if errors.Is(err, sql.ErrNoRows) {
		err = problem.NotFound.Errorf("there is no definition %s%v", name, problem.Aside.Say(". `mdmbatch check` lists them, and `mdmbatch define` adds one"))
	}
	return d, err
}

// Define adds a definition, or changes the one of that name, and returns its id. With no id given, a
// new one gets the next from 1000.
func (s *Store) Define(ctx context.Context, d task.Definition) (id int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := s.dialect.serialize(t, admissionLock); err != nil {
			return err
		}
		clashes, err := list[task.Definition](t, selectDefinition+`WHERE lower(task_name) = lower($1) OR task_definition_id = $2
			ORDER BY lower(task_name) = lower($1) DESC`, d.Name, d.ID)
		if err != nil {
			return err
		}
		if len(clashes) == 0 {
			return t.get(&id, `INSERT INTO taskdefinition (task_definition_id, task_name, task_launch_action_data, metadata_key, process_group)
				SELECT coalesce(nullif(CAST($1 AS BIGINT), 0), max(task_definition_id) + 1, 1000), $2, $3, $4, nullif($5, '')
				FROM taskdefinition WHERE task_definition_id >= 1000
				RETURNING task_definition_id`, d.ID, d.Name, d.Template, d.Key, d.Group)
		}
		old := clashes[0]
		id = old.ID
		if d.ID != 0 && d.ID != old.ID {
			return problem.Conflict.Errorf("the definition %s has the id %d, which its tasks refer to. Leave the id out", old.Name, old.ID)
		}
		n, err := t.count(`UPDATE taskdefinition SET task_launch_action_data = $2, metadata_key = $3, process_group = nullif($4, '')
			WHERE lower(task_name) = lower($1)`, d.Name, d.Template, d.Key, d.Group)
		if err == nil && n == 0 {
			return problem.Conflict.Errorf("the id %d belongs to the definition %s. Choose another, or leave the id out", old.ID, old.Name)
		}
		return err
	})
	return id, err
}

// Register adds a definition with no template and the given key, unless there is one of that name. One
// that has that key is put into the group.
func (s *Store) Register(ctx context.Context, name, key, group string) error {
	return s.write(ctx, func(t *tx) error {
		if err := s.dialect.serialize(t, admissionLock); err != nil {
			return err
		}
		err := t.exec(`INSERT INTO taskdefinition (task_definition_id, task_name, metadata_key)
			SELECT coalesce(max(task_definition_id) + 1, 1000), $1, $2 FROM taskdefinition WHERE task_definition_id >= 1000
			ON CONFLICT DO NOTHING`, name, key)
		if err != nil {
			return err
		}
		return t.exec(`UPDATE taskdefinition SET process_group = nullif($3, '') WHERE task_name = $1 AND metadata_key = $2
			AND coalesce(process_group, '') <> $3`, name, key, group)
	})
}

// DefineAll shows choose every definition, and adds or changes those that it returns, by id and all together.
func (s *Store) DefineAll(ctx context.Context, choose func(existing []task.Definition) ([]task.Definition, error)) error {
	return s.write(ctx, func(t *tx) error {
		if err := s.dialect.serialize(t, admissionLock); err != nil {
			return err
		}
		existing, err := list[task.Definition](t, selectDefinition)
		if err != nil {
			return err
		}
		chosen, err := choose(existing)
		if err != nil {
			return err
		}
		for _, d := range chosen {
			err := t.exec(`INSERT INTO taskdefinition (task_definition_id, task_name, task_launch_action_data, metadata_key) VALUES ($1, $2, $3, $4)
				ON CONFLICT (task_definition_id) DO UPDATE SET task_launch_action_data = $3, metadata_key = $4`, d.ID, d.Name, d.Template, d.Key)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
