browser:
  remote:
    providers:
      lambdatest:
        adapter: lambdatest
        endpoint: https://mobile-hub.lambdatest.com/wd/hub
        authentication: { kind: basic, username_ref: user, password_ref: key }
        credential_bindings:
          user: { store: environment, slot: LT_USERNAME }
          key: { store: environment, slot: LT_ACCESS_KEY }
        tunnel: { kind: managed }
        options: { region: us }
    targets:
      lt_phone:
        provider: lambdatest
        browser_name: chrome
        platform_name: Android
        # A real device is asked for, but the provider's record cannot prove one.
        device: { kind: any, model: Pixel 9 }
