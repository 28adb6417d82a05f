# Two flows that fire often enough to watch. Try: cronwright serve examples/hello.yaml
flows:
  - name: greet
    schedule: "* * * * * *" # six fields: the first is seconds
    payload: '{"tick": string(now)}'
    process:
      - type: log
        settings: { message: '"hello from the tick of " + body.tick' }

  - name: uptime
    schedule: "@every 5s"
    process:
      - run: cut -d ' ' -f 1 /proc/uptime
      - type: log
        settings: { message: '"this machine has been up for " + body.lines[0] + " seconds"' }
