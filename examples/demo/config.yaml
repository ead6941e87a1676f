browser:
  remote:
    providers:
      demo:
        endpoint: https://127.0.0.1:4444/wd/hub # the demo puts its hub's address here
        authentication: { kind: bearer, token_ref: token }
        credential_bindings:
          token: { store: environment, slot: DEMO_HUB_TOKEN }
    targets:
      demo_phone:
        provider: demo
        browser_name: chrome
        platform_name: linux
        device: { kind: emulated }
