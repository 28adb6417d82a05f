# Every Monday: collects new stock lists from two suppliers, one on FTP and one on SFTP, reads
# them, and moves them to an archive.
#
#   cronwright secret set ftp-password --project weekly-pickup
#   cronwright secret set sftp-key --project weekly-pickup < id_ed25519
#   cronwright run examples/weekly-pickup.yaml --dry-run
service: {name: weekly-pickup, timezone: UTC}

env:
  - {name: FTP_URL, default: "ftp://127.0.0.1:2121/outbox"}
  - {name: SFTP_URL, default: "sftp://reports@127.0.0.1:2222/~/outbox"}
  # Make it with `ssh-keyscan -p PORT HOST`, and have the supplier confirm the key.
  - {name: SFTP_KNOWN_HOSTS, default: known_hosts}

connectors:
  - name: north
    type: ftp
    settings:
      # Add `tls: explicit` if the server offers it: plain FTP is not encrypted.
      url: ${FTP_URL}
      username: reports
      password: {secret: ftp-password}
  - name: south
    type: ftp
    settings:
      url: ${SFTP_URL}
      privateKey: {secret: sftp-key}
      knownHosts: ${SFTP_KNOWN_HOSTS}

flows:
  - name: pickup
    schedule: "0 6 * * MON"
    overlap: skip
    timeout: 1h
    catchUp: latest
    process:
      - type: fork
        branches:
          - process:
              - {type: set-variable, settings: {name: supplier, value: '"north"'}}
              - {type: file-list, settings: {connector: north, pattern: "*.csv"}}
              - {type: flow-ref, settings: {flow: keep-new}}
              - type: foreach
                items: body
                as: file
                body:
                  - type: file-copy
                    settings:
                      from: {connector: north, path: vars.file.path}
                      to: &inbox {path: '"inbox/" + vars.supplier + "/" + vars.file.name'}
                      ifExists: replace
                  - {type: flow-ref, settings: {flow: take-in}}
          - process:
              - {type: set-variable, settings: {name: supplier, value: '"south"'}}
              - {type: file-list, settings: {connector: south, pattern: "*.csv"}}
              - {type: flow-ref, settings: {flow: keep-new}}
              - type: foreach
                items: body
                as: file
                body:
                  - type: file-copy
                    settings:
                      from: {connector: south, path: vars.file.path}
                      to: *inbox
                      ifExists: replace
                  - {type: flow-ref, settings: {flow: take-in}}

  # Of the listing in the body, keeps the files that no run has taken in yet.
  - name: keep-new
    process:
      - type: object-read
        settings: {key: vars.supplier, as: seen, default: "[]"}
      - type: set-payload
        settings:
          value: body.filter(file, !(file.name in vars.seen))

  # Reads one downloaded file and archives it. If reading fails, the next run tries it again.
  - name: take-in
    process:
      # Semicolons, a title above the header or dates such as 31.01.2027 need no settings.
      - type: spreadsheet-read
        settings: *inbox
      - type: log
        settings:
          message: 'vars.supplier + "/" + vars.file.name + " lists " + string(size(body)) + " articles"'
      - type: file-move
        settings:
          from: *inbox
          to: {path: '"archive/" + vars.supplier + "/" + vars.file.name'}
          ifExists: replace
      - type: set-variable
        settings: {name: seen, value: "vars.seen + [vars.file.name]"}
      - type: object-write
        settings: {key: vars.supplier, value: vars.seen}
