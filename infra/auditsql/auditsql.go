// Package auditsql is the SQL over the audit exports. Only the table that reads
// the files differs between Athena and DuckDB; the views and the saved queries
// are the same text in both.
package auditsql

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/liaison/liaison/shared/leaves/auditrow"
)

//go:embed views queries
var files embed.FS

// Table is the name of the table of raw lines.
const Table = "exports"

// Statement is a view or a saved query.
type Statement struct {
	Name string
	// About is its opening comment.
	About string
	SQL   string
}

// Column is a column of a view, with its type in Athena.
type Column struct{ Name, Type string }

// Columns lists the columns of both views.
func Columns() []Column {
	columns := make([]Column, len(auditrow.Names))
	for c, name := range auditrow.Names {
		if columns[c] = (Column{name, "varchar"}); auditrow.Column(c) == auditrow.Duration {
			columns[c].Type = "bigint"
		}
	}
	return columns
}

// each joins one piece of text for each column, given its name and its DynamoDB type.
func each(separator string, piece func(name, kind string) string) string {
	var pieces []string
	for _, c := range Columns() {
		kind := "S"
		if c.Type == "bigint" {
			kind = "N"
		}
		pieces = append(pieces, piece(c.Name, kind))
	}
	return strings.Join(pieces, separator)
}

// Views returns the views, each after those that it reads.
func Views() []Statement {
	fill := strings.NewReplacer(
		"{columns}", each(", ", func(name, _ string) string { return name }),
		"{values}", each(",\n    ", func(name, kind string) string {
			value := fmt.Sprintf("COALESCE(item.%s.%s, newimage.%[1]s.%[2]s)", name, strings.ToLower(kind))
			if kind == "N" {
				value = "CAST(COALESCE(" + value + ", '0') AS BIGINT)"
			}
			return value + " AS " + name
		}),
		"{folded}", each(", ", func(name, _ string) string {
			if name == auditrow.Names[auditrow.Status] {
				return "CASE status WHEN 'running' THEN 'unknown' ELSE status END AS status"
			}
			return name
		}),
	)
	views := []Statement{read("views/events.sql"), read("views/calls.sql")}
	for i := range views {
		views[i].SQL = fill.Replace(views[i].SQL)
	}
	return views
}

// Queries returns the saved queries.
func Queries() []Statement {
	names, _ := fs.Glob(files, "queries/*.sql") // the pattern is valid
	queries := make([]Statement, len(names))
	for i, name := range names {
		queries[i] = read(name)
	}
	return queries
}

func read(name string) Statement {
	text, _ := files.ReadFile(name) // it is embedded
	about, _, _ := strings.Cut(string(text), "\n")
	return Statement{strings.TrimSuffix(path.Base(name), ".sql"), strings.TrimPrefix(about, "-- "), strings.TrimSpace(string(text))}
}

// ImageType is the Glue type of an item in DynamoDB JSON.
func ImageType() string {
	return "struct<" + each(",", func(name, kind string) string { return name + ":struct<" + strings.ToLower(kind) + ":string>" }) + ">"
}

// DuckDB returns the statements that define the table and the views over the
// exports in a folder.
func DuckDB(folder string) string {
	image := "STRUCT(" + each(", ", func(name, kind string) string { return name + " STRUCT(" + kind + " VARCHAR)" }) + ")"
	files := strings.ReplaceAll(path.Join(folder, "AWSDynamoDB/**/*.json.gz"), "'", "''")
	script := fmt.Sprintf("CREATE OR REPLACE VIEW %s AS SELECT * FROM read_ndjson('%s', columns = {Item: '%s', NewImage: '%[3]s'});\n", Table, files, image)
	for _, view := range Views() {
		script += "\nCREATE OR REPLACE VIEW " + view.Name + " AS\n" + view.SQL + ";\n"
	}
	return script
}
