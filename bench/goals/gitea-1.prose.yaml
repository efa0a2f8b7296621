name: gitea 1
url: ${APP_URL}/user/login
disposable: true
goals:
  - name: A labelled issue is opened
    do: |
      Sign in as alice / qa-pass-123 and open an issue "Logo is blurry" in alice/website with the label bug.
