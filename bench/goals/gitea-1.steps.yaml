name: gitea 1
url: ${APP_URL}/user/login
disposable: true
goals:
  - name: A labelled issue is opened
    do: |
      Enter "alice" into "Username or Email Address"
      Enter "qa-pass-123" into "Password"
      Click the "Sign In" button
      Click "alice/website"
      Click "Issues" next to "Code"
      Click "New Issue"
      Enter "Logo is blurry" into "Title"
      Select "bug" from "Labels"
      Click "Create Issue"
    expect:
      - '"Logo is blurry #3" is visible'
      - '"added the bug label" is visible'
