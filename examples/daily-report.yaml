# Every morning: fetches yesterday's sales, puts them in a workbook and mails it.
#
#   cronwright secret set smtp-password --project daily-report
#   cronwright run examples/daily-report.yaml --dry-run
service: {name: daily-report, timezone: Europe/Berlin}

env:
  - {name: SALES_URL, default: "http://127.0.0.1:9000"}
  - {name: SMTP_HOST, default: 127.0.0.1}
  - {name: SMTP_PORT, default: "587"}
  - {name: REPORT_TO, default: "Sales <sales@example.com>"}

connectors:
  - name: sales
    type: http-client
    settings:
      baseURL: ${SALES_URL}
  - name: mail
    type: smtp
    settings:
      # STARTTLS is required, and the certificate is verified.
      host: ${SMTP_HOST}
      port: ${SMTP_PORT}
      username: reports
      password: {secret: smtp-password}

flows:
  - name: report
    schedule: "0 7 * * *"
    # After downtime each morning of the past week still gets its report.
    catchUp: {window: 7d}
    process:
      # From the tick and not from the clock, so that a late run reports the right day.
      - type: set-variable
        settings:
          name: day
          value: formatTime(event.fireAt - duration("12h"), "%F", event.timezone)

      - type: rest
        name: fetch-sales
        retry: {attempts: 3, delay: 30s}
        settings: {connector: sales, path: /sales, query: {day: vars.day}}

      # With no connector, the path starts at the project's directory.
      - type: spreadsheet-write
        settings:
          path: '"reports/sales-" + vars.day + ".xlsx"'
          sheet: Sales
          columns: [date, order, customer, total]

      - type: smtp-send
        settings:
          connector: mail
          from: '"Reports <reports@example.com>"'
          to: env.REPORT_TO
          subject: '"Sales on " + vars.day'
          text: 'string(size(body)) + " orders came in. The list is attached."'
          attachments: '[{"path": "reports/sales-" + vars.day + ".xlsx"}]'
