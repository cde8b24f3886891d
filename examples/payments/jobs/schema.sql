CREATE TABLE IF NOT EXISTS account (id TEXT PRIMARY KEY, holder TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS payment (
  id      INTEGER PRIMARY KEY,
  account TEXT NOT NULL REFERENCES account,
  kind    TEXT,
  amount  TEXT NOT NULL, -- SQLite has no exact decimal
  booked  TEXT
);
INSERT INTO account VALUES ('A-100', 'Café Zoë'), ('A-200', 'Müller & Söhne'), ('A-300', 'Łódź Textiles')
  ON CONFLICT DO NOTHING;
