name: django-admin 1
url: ${APP_URL}/admin/
disposable: true
goals:
  - name: Alice becomes a staff editor
    do: |
      Log in as admin / qa-pass-123, make alice a staff member and add her to the Editors group.
