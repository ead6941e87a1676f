version: "2"
run:
  allow-serial-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, misspell, nolintlint, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go, linters: [gocognit] }
  settings:
    gocognit: { min-complexity: 25 }
    nolintlint: { require-explanation: true, require-specific: true }
    # The layers of docs/architecture.md: a package imports only what is below it.
    depguard:
      rules:
        credentials:
          files: ["${base-path}/credentials/**", "!$test"]
          deny:
            - { pkg: net/http, desc: credentials know nothing of HTTP }
            - { pkg: github.com/horizon-browser/sdk/remote, desc: credentials know no providers }
            - { pkg: github.com/horizon-browser/sdk/webdriver, desc: credentials know nothing of HTTP }
        quota:
          files: ["${base-path}/quota/**", "!$test"]
          deny:
            - { pkg: github.com/horizon-browser/sdk/webdriver, desc: a slot is not a session }
            - { pkg: github.com/horizon-browser/sdk/credentials, desc: a slot needs no secret }
        webdriver:
          files: ["${base-path}/webdriver/**", "!$test"]
          deny:
            - { pkg: github.com/horizon-browser/sdk/remote, desc: the client has no provider branches }
            - { pkg: github.com/horizon-browser/sdk/session, desc: the client stands alone }
        remote:
          files: ["${base-path}/remote/**", "!$test"]
          deny:
            - { pkg: github.com/horizon-browser/sdk/session, desc: providers know neither sessions nor pages }
        adapters:
          files: ["$all", "!$test", "!${base-path}/remote/**", "!${base-path}/session/browser/**", "!${base-path}/internal/**", "!${base-path}/examples/**"]
          deny:
            - { pkg: github.com/horizon-browser/sdk/remote/, desc: only session/browser names providers }
            - { pkg: github.com/horizon-browser/sdk/credentials/keychain, desc: only session/browser links the keychain }
        session:
          files: ["${base-path}/session/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/horizon-browser/sdk/session/internal/]
          deny:
            - { pkg: github.com/horizon-browser/sdk/session/, desc: the session owner knows no DOM }
        page:
          files: ["${base-path}/session/page/**", "!$test"]
          deny:
            - { pkg: github.com/horizon-browser/sdk/remote, desc: pages know no providers }
            - { pkg: github.com/horizon-browser/sdk/session$, desc: pages know nothing of ownership }
        mcp:
          files: ["${base-path}/credentials/**", "${base-path}/quota/**", "${base-path}/webdriver/**", "${base-path}/remote/**", "${base-path}/session/**", "${base-path}/mcpserver/panel/**", "!${base-path}/session/sessiontest/flows.go"]
          deny:
            - { pkg: github.com/modelcontextprotocol, desc: MCP starts at mcpserver }
            - { pkg: github.com/horizon-browser/sdk/mcpserver$, desc: MCP starts at mcpserver }
        plan:
          files: ["${base-path}/plan/**", "!$test"]
          list-mode: lax
          allow: [github.com/horizon-browser/sdk/session/trace, github.com/horizon-browser/sdk/session/visual] # they know no browser
          deny:
            - { pkg: github.com/horizon-browser/sdk/session, desc: a plan knows only an MCP client }
            - { pkg: github.com/horizon-browser/sdk/webdriver, desc: a plan knows only an MCP client }
            - { pkg: github.com/horizon-browser/sdk/mcpserver, desc: a plan knows only an MCP client }
        keyring:
          files: ["$all", "!${base-path}/credentials/keychain/**"]
          deny:
            - { pkg: github.com/zalando/go-keyring, desc: use credentials/keychain }
        redis:
          files: ["$all", "!$test", "!${base-path}/quota/redisslots/**", "!${base-path}/internal/cli/**"]
          deny:
            - { pkg: github.com/redis, desc: use quota/redisslots }
        cobra:
          files: ["$all", "!${base-path}/internal/cli/**"]
          deny:
            - { pkg: github.com/spf13/cobra, desc: the library has no command line }
        examples:
          files: ["${base-path}/examples/**", "!${base-path}/examples/horizon-browser/**", "!${base-path}/examples/demo/**"]
          deny:
            - { pkg: github.com/horizon-browser/sdk/internal, desc: examples are written as downstream code would be }
