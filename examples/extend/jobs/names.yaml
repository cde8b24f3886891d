steps:
  - name: send
    read: {pairs: {}}
    write:
      - submit: {template: "<Party><Id><<KEY>></Id><Name><<VALUE>></Name></Party>"}
      - pairs: {file: sent.txt}
