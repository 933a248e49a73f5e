package store

import (
	"database/sql"
	"strings"
)

// statementRows is how many rows one INSERT takes. With more, parsing the statement costs what running it less often saves.
const statementRows = 32

// insertRows inserts values, which hold one row after the other, and overwrites them. Binding a value and starting a statement
// cost more than storing a small row, so it leaves out the columns that are NULL throughout and puts several rows in a statement.
func insertRows(tx *sql.Tx, table string, columns []string, values []any) error {
	var used []int
	var names []string
	for column, name := range columns {
		for i := column; i < len(values); i += len(columns) {
			if values[i] != nil {
				used, names = append(used, column), append(names, name)
				break
			}
		}
	}
	left := values[:0]
	for row := 0; row < len(values); row += len(columns) {
		for _, column := range used {
			left = append(left, values[row+column])
		}
	}
	for _, rows := range []int{statementRows, 1} {
		size := rows * len(used)
		if len(left) == 0 || len(left) < size {
			continue
		}
		row := placeholders(len(used))
		insert, err := tx.Prepare("INSERT INTO " + table + " (" + strings.Join(names, ",") + ") VALUES " + row + strings.Repeat(","+row, rows-1))
		for ; err == nil && len(left) >= size; left = left[size:] {
			_, err = insert.Exec(left[:size]...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
