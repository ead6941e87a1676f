# Only browser.remote is read from this file, and no secret goes in it.
# Check it with `horizon-browser doctor`.
browser:
  remote:
    providers:
      saucelabs:
        adapter: saucelabs
        # Your account's region: us-west-1, us-east-4 or eu-central-1.
        endpoint: https://ondemand.us-west-1.saucelabs.com/wd/hub
        authentication:
          kind: basic
          username_ref: username # names for the credentials, not their values
          password_ref: access-key
        # Export these two variables, or keep the values in the keychain instead:
        #   horizon-browser credentials set saucelabs --keychain
        credential_bindings:
          username: { store: environment, slot: SAUCE_USERNAME }
          access-key: { store: environment, slot: SAUCE_ACCESS_KEY }
        # Lets the phones reach the origins that you expose, such as a server on localhost.
        # Get its program once: horizon-browser tunnel install saucelabs
        tunnel: { kind: managed }
        limits:
          max_sessions: 1 # at once, across all processes that share this root
          allocation_timeout_seconds: 150 # the longest wait for a device; Sauce Labs may take this long to refuse
          idle_release_seconds: 180 # an unused session is released after this
          max_session_seconds: 1800 # and any session after this

    # Use a target by its name: horizon-browser run plan.json --target ios_phone
    targets:
      ios_phone:
        provider: saucelabs
        browser_name: safari
        platform_name: iOS
        device:
          kind: physical # a session on anything else is released at once
          model: iPhone.* # a name, or a pattern for any free one
          os_version: "18" # accepts 18.x
        capability_extensions:
          # Despite its name, a fixed bundle with XCUITest driver 7.35, which this SDK is tested with.
          sauce:options: { appiumVersion: latest }
      android_phone:
        provider: saucelabs
        browser_name: chrome
        platform_name: Android
        device:
          kind: physical
          model: Google Pixel.*
        capability_extensions:
          sauce:options: { appiumVersion: latest }
        # orientation: landscape
