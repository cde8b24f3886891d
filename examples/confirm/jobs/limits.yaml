group: Credit
steps:
  - name: send
    read: {csv: {}}
    fields: {LIMIT: decimal}
    process:
      - validate: {rule: LIMIT >= 0, reason: negative limit}
      - validate: {rule: 'CURRENCY in ["EUR", "CHF"]', reason: unknown currency}
    totals: [LIMIT]
    write:
      - submit: {template: limit.xml}
