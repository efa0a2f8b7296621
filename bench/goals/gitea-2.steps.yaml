name: gitea 2
url: ${APP_URL}/user/login
disposable: true
goals:
  - name: A file is committed
    do: |
      Enter "alice" into "Username or Email Address"
      Enter "qa-pass-123" into "Password"
      Click the "Sign In" button
      Click "alice/website"
      Click "Add File"
      Click "New File"
      Enter "CHANGELOG.md" into "Name your file"
      Enter "First release" into the editor
      Click the "Commit Changes" button
    expect:
      - The URL contains "/src/branch/main/CHANGELOG.md"
      - '"First release" is visible'
