# Only browser.remote is read from this file, and no secret goes in it.
# Check it with `horizon-browser doctor`.
browser:
  remote:
    providers:
      grid:
        adapter: seleniumgrid
        endpoint: http://localhost:4444 # https, unless it is on this machine
        authentication:
          kind: none
          # For a login, use one of these, then `horizon-browser credentials set grid`:
          #   kind: basic, with username_ref: username and password_ref: password
          #   kind: bearer, with token_ref: token
        # A grid cannot prove that a device is real, so vouch for yours by udid:
        # trusted_devices:
        #   R5CT1234ABC: { kind: physical, model: Galaxy S24, os_version: "15" }
        # Lets phones on your network reach the origins that you expose; see docs/tunnels.md.
        # tunnel: { kind: lan, address: 192.168.1.20 } # this machine's address
        limits:
          max_sessions: 1 # at once, across all processes that share this root
          allocation_timeout_seconds: 120 # the longest wait for a device
          idle_release_seconds: 180 # an unused session is released after this
          max_session_seconds: 1800 # and any session after this

    # Use a target by its name: horizon-browser run plan.json --target android_phone
    targets:
      android_phone:
        provider: grid
        browser_name: chrome
        platform_name: Android
        device:
          kind: any # physical needs an entry in trusted_devices
        capability_extensions:
          appium:automationName: UiAutomator2
      desktop_firefox:
        provider: grid
        browser_name: firefox
        platform_name: linux
        device:
          kind: any
