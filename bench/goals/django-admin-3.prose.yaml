name: django-admin 3
url: ${APP_URL}/admin/
disposable: true
goals:
  - name: A user is deleted
    do: |
      Log in as admin / qa-pass-123 and delete user117, and nobody else. (It is on page 2.)
