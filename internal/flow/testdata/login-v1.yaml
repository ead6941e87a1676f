vars:
  email: ada@example.test
steps:
  - open: ${base}/login
  - fill:
      name: Email
      value: ${email}
  - fill: {name: Password, secret: SHOP_PASSWORD, submit: true}
