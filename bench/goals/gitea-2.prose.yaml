name: gitea 2
url: ${APP_URL}/user/login
disposable: true
goals:
  - name: A file is committed
    do: |
      Sign in as alice / qa-pass-123 and commit a file CHANGELOG.md saying "First release" to alice/website.
