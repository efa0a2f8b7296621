name: gitea 3
url: ${APP_URL}/user/login
disposable: true
goals:
  - name: A private repository is created
    do: |
      Sign in as bob / qa-pass-123 and create a private repository called notes.
