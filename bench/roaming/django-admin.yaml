name: django-admin
url: ${APP_URL}/admin/
reset: curl -fsS --noproxy 127.0.0.1 -X POST ${RESET_URL}
disposable: true
data:
  Username: admin
secrets:
  Password: ${APP_PASSWORD}
setup: Sign in
explore: 60s
