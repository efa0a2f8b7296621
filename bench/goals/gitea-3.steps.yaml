name: gitea 3
url: ${APP_URL}/user/login
disposable: true
goals:
  - name: A private repository is created
    do: |
      Enter "bob" into "Username or Email Address"
      Enter "qa-pass-123" into "Password"
      Click the "Sign In" button
      Click "New Repository"
      Enter "notes" into "Repository Name"
      Check "Make repository private"
      Click "Create Repository"
    expect:
      - The URL contains "/bob/notes"
      - '"Private" is visible'
