# Every night: archives old exports, expires the archive, and dumps a database.
#
#   cronwright run examples/housekeeping.yaml --flow tidy --dry-run
service: {name: housekeeping, timezone: UTC}

env:
  - {name: DATA_DIR, default: data}
  - {name: DATABASE_URL, default: "postgres://127.0.0.1/app"}

connectors:
  - name: data
    type: file
    settings:
      root: ${DATA_DIR}
      createDirs: true

defaults:
  overlap: skip
  timeout: 2h
  # However long the engine was down, run once when it is back.
  catchUp: latest

flows:
  - name: tidy
    schedule: "15 3 * * *"
    process:
      # Exports move to the archive after a week. A move keeps the file's time.
      - type: file-list
        settings: {connector: data, path: '"exports"'}
      - type: foreach
        items: body.filter(f, !f.isDirectory && timestamp(f.modifiedAt) < now - duration("168h"))
        as: file
        body:
          - type: file-move
            settings:
              from: {connector: data, path: vars.file.path}
              to: {connector: data, path: '"archive/" + vars.file.name'}

      # After 90 days they go.
      - type: file-list
        settings: {connector: data, path: '"archive"'}
      - type: foreach
        items: body.filter(f, !f.isDirectory && timestamp(f.modifiedAt) < now - duration("2160h"))
        as: file
        body:
          - type: file-delete
            settings: {connector: data, path: vars.file.path}

  - name: dump
    schedule: "45 3 * * *"
    # Raises an alert if there has been no good dump for over a day.
    expect: {successWithin: 26h}
    alert: warn
    run:
      # The dump gets its name only when it is complete. pg_dump finds its password in ~/.pgpass.
      command: |
        set -eu
        mkdir -p "$FOLDER"
        pg_dump --format=custom --file="$FOLDER/.partial" "$DATABASE"
        mv "$FOLDER/.partial" "$FOLDER/app-$DAY.dump"
      env:
        DATABASE: env.DATABASE_URL
        FOLDER: env.DATA_DIR + "/archive"
        DAY: formatTime(event.fireAt, "%F")

  # alerts.yaml shows how to send this by mail or to a chat.
  - name: warn
    process:
      - {type: log, settings: {level: error, message: body.summary}}
