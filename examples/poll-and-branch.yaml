# Polls a shop for new orders, sends large ones to review and ships the rest. An order that fails
# is reported to a chat webhook and does not hold up the others.
#
#   cronwright secret set shop-token --project orders
#   cronwright run examples/poll-and-branch.yaml --dry-run
service: {name: orders, timezone: UTC}

env:
  - {name: SHOP_URL, default: "http://127.0.0.1:9000"}
  - {name: WEBHOOK_URL, default: "http://127.0.0.1:9001/hook"}

connectors:
  - name: shop
    type: http-client
    settings:
      baseURL: ${SHOP_URL}
      auth: {type: bearer, token: {secret: shop-token}}

flows:
  - name: poll
    schedule: "* * * * *"
    # Two polls at once would see the same orders. One late poll sees all that it missed.
    overlap: skip
    catchUp: latest
    timeout: 10m
    process:
      # The id of the last order that was dealt with. It survives restarts.
      - type: object-read
        settings: {key: '"last-order"', as: after, default: "0"}

      - type: rest
        name: fetch-orders
        retry: {attempts: 3, delay: 2s}
        settings: {connector: shop, path: /orders, query: {after: vars.after}}

      - type: foreach
        items: body
        as: order
        body:
          - type: handle-errors
            process:
              - type: if
                condition: vars.order.total >= 1000
                then:
                  - type: rest-dynamic
                    name: review
                    settings:
                      connector: shop
                      method: '"POST"'
                      path: '"/orders/" + string(vars.order.id) + "/review"'
                else:
                  - type: rest-dynamic
                    name: ship
                    settings:
                      connector: shop
                      method: '"POST"'
                      path: '"/orders/" + string(vars.order.id) + "/ship"'
            error:
              # If this fails too, the run fails before the cursor moves, so the next poll tries
              # the order again.
              - type: rest
                name: tell-the-team
                settings:
                  url: env.WEBHOOK_URL
                  method: POST
                  body: '{"text": "Order " + string(vars.order.id) + " failed: " + vars.error.message}'

          - type: object-write
            settings: {key: '"last-order"', value: vars.order.id}
