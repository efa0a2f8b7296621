name: django-admin 1
url: ${APP_URL}/admin/
disposable: true
goals:
  - name: Alice becomes a staff editor
    do: |
      Enter "admin" into "Username"
      Enter "qa-pass-123" into "Password"
      Click "Log in"
      Click "Users"
      Click "alice"
      Check "Staff status"
      Select "Editors" from "Available groups"
      Click "Choose selected groups"
      Click "Save"
    expect:
      - '"was changed successfully" is visible'
