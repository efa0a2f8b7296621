name: django-admin 2
url: ${APP_URL}/admin/
disposable: true
goals:
  - name: A user is added
    do: |
      Log in as admin / qa-pass-123 and add a user dave with password Blue-Tiger-77 and email dave@example.test.
