name: django-admin 3
url: ${APP_URL}/admin/
disposable: true
goals:
  - name: A user is deleted
    do: |
      Enter "admin" into "Username"
      Enter "qa-pass-123" into "Password"
      Click "Log in"
      Click "Users"
      Enter "user117" into the "Search" field
      Click the "Search" button
      Click "user117"
      Click "Delete"
      Click "Yes, I'm sure"
    expect:
      - '"was deleted successfully" is visible'
