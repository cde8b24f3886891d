steps:
  - name: send
    read:
      sql:
        datasource: crm
        query: SELECT id, name FROM party ORDER BY id
        fetch:
          ADDRESSES:
            query: SELECT party_id, street, city FROM address ORDER BY id
            on: {party_id: id}
    write:
      - submit: {template: add-party.xml, key: [ID]}
        when: len(ADDRESSES) > 0
      - csv: {file: no-address.csv, columns: [ID, NAME]}
        when: len(ADDRESSES) == 0
