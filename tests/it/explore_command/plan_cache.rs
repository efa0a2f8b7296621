//! A second run reuses the first run's cached scores and routes.

use axum::{Router, response::Html, routing::get};

use crate::support::{Server, Workspace};

#[test]
fn second_run_writes_same_spec_without_embedder() {
    let home = r#"<h1>Home</h1><a href="/news">News</a> <a href="/team">Team</a>
        <a href="/more">More</a>"#;
    let more = r#"<h1>More</h1><button onclick="out.textContent = 'Three albums'">Pictures</button>
        <button onclick="out.textContent = 'Rain'">Weather</button><p id="out"></p>"#;
    let pages =
        [("/", home), ("/news", "<h1>News</h1>"), ("/team", "<h1>Team</h1>"), ("/more", more)];
    let route = |router: Router, (path, html)| router.route(path, get(Html::<&str>(html)));
    let app = Server::start(pages.into_iter().fold(Router::new(), route));
    let workspace = Workspace::new();
    let goal = r#"{ name: Albums, do: ['Click "Weather"', Click photos], expect: '"Three albums" is visible' }"#;
    workspace.write("app.yaml", format!("url: {}\ntimeout: 1s\ngoals: [{goal}]", app.url()));
    let explore =
        |out, env: &[_]| workspace.run_qa_with_env(&["explore", "app.yaml", "--out", out], env);
    let no_embedder = ("QA_EMBEDDER", "absent");

    explore("forgetful", &[no_embedder, ("QA_HOME", "other-home")]).assert_exit_code(1);
    explore("first", &[]).assert_exit_code(0);
    let request_count = app.requests().len();
    explore("second", &[no_embedder]).assert_exit_code(0);

    let spec = |out| workspace.read(format!("{out}/tests/app/albums.spec.ts"));
    assert_eq!(spec("first"), spec("second"));
    let new_requests = app.requests().split_off(request_count);
    assert!(
        !new_requests.iter().any(|request| ["/news", "/team"].contains(&&*request.path)),
        "{new_requests:?}"
    );
}
