name: django-admin 2
url: ${APP_URL}/admin/
disposable: true
goals:
  - name: A user is added
    do: |
      Enter "admin" into "Username"
      Enter "qa-pass-123" into "Password"
      Click "Log in"
      Click "Users"
      Click "Add user"
      Enter "dave" into "Username"
      Enter "Blue-Tiger-77" into "Password"
      Enter "Blue-Tiger-77" into "Password confirmation"
      Click "Save"
      Enter "dave@example.test" into "Email address"
      Click "Save"
    expect:
      - '"was changed successfully" is visible'
      - '"dave@example.test" is visible'
