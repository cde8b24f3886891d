// Package postgres is all that mdmbatch knows of PostgreSQL as a datasource, and how to connect to it.
package postgres
