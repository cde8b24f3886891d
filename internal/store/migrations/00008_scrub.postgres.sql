-- +goose Up
-- Only SQLite's file is scrubbed by mdmbatch. PostgreSQL's files are the server's.
SELECT 1;
