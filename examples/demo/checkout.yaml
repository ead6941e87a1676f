name: Checkout
vars: {base: "http://127.0.0.1:8080"}
steps:
  - open: ${base}/shop/
  - click: {role: button, within: {role: listitem, has_text: Desk lamp}}
  - click: Checkout
  - fill: {name: Name, value: Ada Lovelace}
  - fill: {name: Email, value: ada@example.test}
  - fill: {name: Address, value: "Bryggen 1, Bergen"}
  - select: {name: Country, value: Norway}
  - check: Accept the terms
  - click: Pay
  - expect: Thank you
  - tool: browser_screenshot
