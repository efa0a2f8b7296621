//! Tests of the helpers, which other tests rely on to prove that something did not happen.

use std::net::TcpStream;

use super::{ProcessOutput, Server, Workspace, build_fixture_router, create_http_client};

#[test]
fn server_logs_unrouted_requests_and_counts_idle_connections() {
    let server = Server::start(axum::Router::new());
    let _silent = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    let url = format!("{}/nowhere?q=1", server.url());
    create_http_client().put(url).header("x-token", "abc").body("hello").send().unwrap();

    let [request] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert_eq!((&*request.method, &*request.path), ("PUT", "/nowhere?q=1"));
    assert_eq!(request.headers["x-token"], "abc");
    assert_eq!(request.body, "hello");
    assert_eq!(server.connection_count(), 2);
}

#[test]
fn fixtures_are_served_alone_or_beside_routes() {
    let status = |server: &Server, path: &str| {
        create_http_client().get(format!("{}{path}", server.url())).send().unwrap().status()
    };
    let alone = Server::with_fixtures();
    assert_eq!(status(&alone, "/names.html"), 200);
    assert_eq!(status(&alone, "/api"), 404);
    let beside = Server::start(build_fixture_router().route("/api", axum::routing::get("ok")));
    assert_eq!(status(&beside, "/names.html"), 200);
    assert_eq!(status(&beside, "/api"), 200);
}

#[test]
fn static_checks_detect_type_error_and_sleep() {
    let workspace = Workspace::new();
    workspace.write(
        "out/tests/bad.spec.ts",
        r#"import { expect, test } from "@playwright/test";
           test("bad", async ({ page }) => {
             await page.waitForTimeout(100);
             await expect(page).toHaveURL(process.env.UNSET);
           });"#,
    );
    let ProcessOutput { stdout, .. } = workspace.run_tsc("out").assert_exit_code(2);
    assert_eq!(stdout.matches("error TS").count(), 1, "{stdout}");
    assert!(stdout.contains("undefined"), "{stdout}");
    assert!(
        workspace
            .run_eslint("out")
            .assert_exit_code(1)
            .stdout
            .contains("playwright/no-wait-for-timeout")
    );
}
