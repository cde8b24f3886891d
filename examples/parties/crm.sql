CREATE TABLE party (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE address (id INTEGER PRIMARY KEY, party_id INTEGER REFERENCES party, street TEXT, city TEXT);
CREATE INDEX address_party ON address (party_id);
INSERT INTO party VALUES (1, 'Müller & Söhne'), (2, 'Café Zoë'), (3, 'Łódź Textiles');
INSERT INTO address VALUES (1, 1, 'Hafenweg 4', 'Bremen'), (2, 2, '12 rue des Lilas', 'Lyon'), (3, 1, 'Am Markt 1', 'Kiel');
