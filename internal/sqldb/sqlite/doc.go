// Package sqlite is all that mdmbatch knows of SQLite as a datasource, and how to make its files.
package sqlite
