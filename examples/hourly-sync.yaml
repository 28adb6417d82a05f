# Every hour: pulls the customers that have changed, page by page, into a database.
#
#   cronwright run examples/hourly-sync.yaml --commit
#   cronwright state --help
service: {name: hourly-sync, timezone: UTC}

env:
  - {name: CRM_URL, default: "http://127.0.0.1:9000"}
  # A postgres:// URL, or the path of an SQLite file.
  - {name: DATABASE_URL, default: customers.db}

connectors:
  - name: crm
    type: http-client
    settings:
      baseURL: ${CRM_URL}
  - name: warehouse
    type: database
    settings:
      # For a URL with a password, write {secret: NAME} here.
      dsn: ${DATABASE_URL}

flows:
  - name: sync
    schedule: "@hourly"
    # Two runs would fight over the cursor, and one late run fetches all that was missed.
    overlap: skip
    timeout: 50m
    catchUp: latest
    process:
      - type: sql
        name: create-table
        settings:
          connector: warehouse
          exec: true
          query: CREATE TABLE IF NOT EXISTS customers (id bigint PRIMARY KEY, name text, email text)

      # A stored value survives restarts.
      - type: object-read
        settings: {key: '"cursor"', as: cursor, default: '""'}
      - type: set-variable
        settings: {name: more, value: "true"}

      - type: while
        condition: vars.more
        body:
          # The answer is {"customers": [...], "cursor": "...", "more": true}.
          - type: rest
            name: fetch-page
            retry: {attempts: 3, delay: 5s}
            settings: {connector: crm, path: /changes, query: {cursor: vars.cursor}}

          # The whole page goes in one transaction.
          - type: sql
            name: upsert
            settings:
              connector: warehouse
              query: |
                INSERT INTO customers (id, name, email) VALUES ($1, $2, $3)
                ON CONFLICT (id) DO UPDATE SET name = excluded.name, email = excluded.email
              batch: body.customers.map(c, [c.id, c.name, c.email])
              resultVar: upserted

          # The cursor moves only once the page is in. After a crash in between, the next run
          # fetches the page again, which an upsert makes harmless.
          - type: multi-transform
            settings:
              transforms:
                - {setVar: cursor, value: body.cursor}
                - {setVar: more, value: body.more}
          - type: object-write
            settings: {key: '"cursor"', value: vars.cursor}
