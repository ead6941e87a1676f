browser:
  remote:
    providers:
      cloud:
        adapter: browserstack
        endpoint: https://hub.example.test/wd/hub
        tunnel:
          kind: managed
          program: BrowserStackLocal-8.9
      lab:
        endpoint: http://localhost:4723
        tunnel: { kind: lan, address: 192.168.1.20 }
