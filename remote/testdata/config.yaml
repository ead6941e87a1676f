# Settings of another program, which must survive.
version: 11
window: {width: 1440.0,   height: 900.0}

speech:
    language: no   # Norwegian
    profiles:
    - name: Desk

browser:
  backend: firefox
  remote:
    providers:
      # The team's account.
      cloud:
        endpoint: https://hub.example.test/wd/hub/
        authentication:
          kind: basic
          username_ref: user
          password_ref: key
        credential_bindings:
          user: { store: environment, slot: CLOUD_USER }
          key: { store: os_keychain, slot: cloud/key }  # rotated yearly
        limits:
          max_sessions: 2 # what we pay for

      lab:
        endpoint: http://localhost:4723
        trusted_devices:
          00008030-001A: { kind: physical, model: iPhone 11, os_version: 16.0 }

    targets:
      phone:
        provider: cloud
        browser_name: safari
        platform_name: iOS
        device: { model: iPhone 16, os_version: 17.10 }
        orientation: landscape
        capability_extensions:
          appium:automationName: XCUITest
          vendor:options: { video: true, retries: 2, scale: 1.5, tags: [a, "7"] }
  # Also not ours.
  quality: 75

notes: |
  text
  # not a comment
