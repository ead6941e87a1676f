# Only browser.remote is read from this file, and no secret goes in it.
# Check it with `horizon-browser doctor`.
browser:
  remote:
    providers:
      browserstack:
        adapter: browserstack
        endpoint: https://hub-cloud.browserstack.com/wd/hub
        authentication:
          kind: basic
          username_ref: username # names for the credentials, not their values
          password_ref: access-key
        # Export these two variables, or keep the values in the keychain instead:
        #   horizon-browser credentials set browserstack --keychain
        credential_bindings:
          username: { store: environment, slot: BROWSERSTACK_USERNAME }
          access-key: { store: environment, slot: BROWSERSTACK_ACCESS_KEY }
        # Lets the phones reach the origins that you expose, such as a server on localhost.
        # Get its program once: horizon-browser tunnel install browserstack
        tunnel: { kind: managed }
        limits:
          allocation_timeout_seconds: 120 # the longest wait for a device
          idle_release_seconds: 180 # an unused session is released after this
          max_session_seconds: 1800 # and any session after this

    # Use a target by its name: horizon-browser run plan.json --target ios_phone
    targets:
      ios_phone:
        provider: browserstack
        browser_name: safari
        platform_name: iOS
        device:
          kind: physical # a session on anything else is released at once
          model: iPhone 16 # as the provider names it
          os_version: "18" # accepts 18.x
        capability_extensions:
          # It has XCUITest driver 7.28, the nearest on offer to the 7.35 that this SDK is tested with.
          bstack:options: { appiumVersion: "2.12.1" }
      android_phone:
        provider: browserstack
        browser_name: chrome
        platform_name: Android
        device:
          kind: physical
          model: Google Pixel 9
        capability_extensions:
          bstack:options: { appiumVersion: "2.12.1" }
        # orientation: landscape
