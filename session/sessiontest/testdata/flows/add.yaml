steps:
  - include: parts/shop.yaml
  - click: Add Desk lamp to cart
  - expect: {selector: "#cart", text: Desk lamp}
