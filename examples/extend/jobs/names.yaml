steps:
  - name: send
    read: {pairs: {}}
    process:
      - set: {INITIALS: initials(VALUE)}
    write:
      - submit: {template: "<Party><Id><<KEY>></Id><Name><<VALUE>></Name><Initials><<INITIALS>></Initials></Party>"}
      - pairs: {file: sent.txt}
      - pairs: {file: colons.txt, separator: ":"}
