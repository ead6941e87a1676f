horizon_remote_browser_profile: 1
remote:
  providers:
    cloud:
      endpoint: https://hub.example.test/wd/hub/
      authentication:
        kind: basic
        username_ref: user
        password_ref: key
      limits:
        max_sessions: 2
    lab:
      endpoint: http://localhost:4723
      trusted_devices:
        "00008030-001A":
          kind: physical
          model: iPhone 11
          os_version: "16.0"
  targets:
    phone:
      provider: cloud
      browser_name: safari
      platform_name: iOS
      device:
        model: iPhone 16
        os_version: "17.10"
      orientation: landscape
      capability_extensions:
        appium:automationName: XCUITest
        vendor:options:
          retries: 2
          scale: 1.5
          tags:
            - a
            - "7"
          video: true
