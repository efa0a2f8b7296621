//! Authentication and proxy options, each used by `qa explore` and then by its emitted spec.

mod cdp_endpoint;
mod commands;

use std::sync::Arc;

use axum::{
    Router,
    extract::Request,
    http::{HeaderMap, HeaderName, StatusCode, header},
    middleware::{Next, from_fn},
    response::{Html, IntoResponse},
    routing::get,
};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_rustls::{TlsAcceptor, rustls};

use crate::support::{Server, Workspace};

const WELCOME: &str = "goals: [expect: '\"Welcome\" is visible']\ntimeout: 2s";
const COOKIE: &str = "cookie-8f3a9c1d7e5b";
const TOKEN: &str = "token-4b6d2e8a0c1f";
/// `ada:open-sesame`
const CREDENTIALS: &str = "Basic YWRhOm9wZW4tc2VzYW1l";

fn build_page_router(html: impl Into<String>) -> Router {
    Router::new().route("/", get(Html(html.into())))
}

fn create_workspace(url: &str, lines: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("app.yaml", format!("url: {url}\n{lines}\n"));
    workspace
}

/// Builds an app that requires both the cookie and the token, which `/enter` sets.
fn build_authenticated_app() -> Router {
    let home = async |headers: HeaderMap| {
        let cookie = headers.get(header::COOKIE).and_then(|value| value.to_str().ok());
        let has_cookie =
            cookie.is_some_and(|value| value.contains(COOKIE) && value.contains("part=1"));
        Html(format!(
            "<h1></h1><script>document.querySelector('h1').textContent =
               {has_cookie} && localStorage.token === '{TOKEN}' ? 'Welcome' : 'Stranger'</script>"
        ))
    };
    let enter = async || {
        let script = format!(
            "<script>localStorage.token = '{TOKEN}';
               document.cookie = 'part=1; Secure; Partitioned'; location = '/?in'</script>"
        );
        ([(header::SET_COOKIE, format!("session={COOKIE}; HttpOnly"))], Html(script))
    };
    Router::new().route("/", get(home)).route("/enter", get(enter))
}

fn require_credentials(
    router: Router,
    credentials_header: HeaderName,
    status: StatusCode,
    challenge_header: HeaderName,
) -> Router {
    router.layer(from_fn(move |request: Request, next: Next| {
        let is_authorized =
            request.headers().get(&credentials_header).is_some_and(|value| value == CREDENTIALS);
        let rejection =
            (status, [(challenge_header.clone(), "Basic realm=\"staff\"")]).into_response();
        async move { if is_authorized { next.run(request).await } else { rejection } }
    }))
}

fn require_basic_auth(router: Router) -> Router {
    require_credentials(
        router,
        header::AUTHORIZATION,
        StatusCode::UNAUTHORIZED,
        header::WWW_AUTHENTICATE,
    )
}

#[track_caller]
fn assert_written_nowhere(workspace: &Workspace, secrets: &[&str]) {
    let files = walkdir::WalkDir::new(workspace.path("qa-out")).into_iter().flatten();
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!(!secrets.iter().any(|secret| text.contains(secret)), "{file:?}");
    }
}

#[test]
fn authenticates_with_playwright_storage_state() {
    let app = Server::start(build_authenticated_app());
    let workspace = create_workspace(&app.url(), WELCOME);
    let spec = format!(
        "import {{ test }} from '@playwright/test';
         test.use({{ launchOptions: {{ executablePath: process.env.QA_BROWSER }} }});
         test('save', async ({{ page, context }}) => {{
           await page.goto('{}/enter');
           await page.getByText('Welcome').waitFor();
           await context.storageState({{ path: '../state.json' }});
         }});",
        app.url()
    );
    workspace.write("save/save.spec.ts", spec);
    workspace.write("save/playwright.config.ts", "export default { outputDir: 'results' };");
    workspace.run_playwright("save", &[], &[]).assert_exit_code(0);
    workspace.write("marked.json", format!("\u{feff}{}", workspace.read("state.json")));
    workspace.write("cut.json", &workspace.read("state.json")[..99]);
    let explore = |state| workspace.run_qa(&["explore", "app.yaml", "--storage-state", state]);

    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(1);
    let stderr = explore("cut.json").assert_exit_code(2).stderr;
    assert!(stderr.contains("not a saved sign-in") && !stderr.contains(COOKIE), "{stderr}");
    explore("marked.json").assert_exit_code(0);
    explore("state.json").assert_exit_code(0);
    workspace.run_qa(&["verify", "qa-out", "--offline"]).assert_exit_code(0);
    assert_written_nowhere(&workspace, &[COOKIE, TOKEN]);
}

#[test]
fn sends_basic_auth_and_headers_only_to_app() {
    let third_party = Server::start(require_basic_auth(Router::new()));
    let html = format!(
        "<h1>Welcome</h1><script src='{0}/a.js'></script><script src='/moved.js'></script>
         <iframe src='{0}/frame'></iframe>",
        third_party.url()
    );
    let moved = axum::response::Redirect::temporary(&format!("{}/moved.js", third_party.url()));
    let app =
        Server::start(require_basic_auth(build_page_router(html).route("/moved.js", get(moved))));
    let lines = format!(
        "{WELCOME}\norigins: [{}]\nbasic_auth: ada:${{BASIC}}\nheaders:\n  X-Key: ${{KEY}}",
        third_party.url()
    );
    let workspace = create_workspace(&app.url(), &lines);

    let wrong =
        workspace.run_qa_with_env(&["explore", "app.yaml"], &[("BASIC", "no-way"), ("KEY", TOKEN)]);
    assert!(wrong.code != 0 && wrong.stdout.contains("basic_auth"), "{wrong:?}");
    let attempts =
        app.requests().into_iter().filter(|request| request.headers.contains_key("authorization"));
    assert_eq!(attempts.count(), 1);

    let env = [("BASIC", "open-sesame"), ("KEY", TOKEN)];
    workspace.run_qa_with_env(&["explore", "app.yaml"], &env).assert_exit_code(0);
    workspace.run_qa_with_env(&["verify", "qa-out", "--offline"], &env).assert_exit_code(0);
    for request in app.requests().iter().filter(|request| request.path != "/favicon.ico") {
        assert!(request.headers.get("x-key").is_some_and(|value| value == TOKEN), "{request:?}");
    }
    assert!(
        third_party.requests().iter().filter(|request| request.path == "/moved.js").count() >= 2
    );
    for request in third_party.requests() {
        let has = |name| request.headers.contains_key(name);
        assert!(!has("x-key") && !has("authorization"), "{request:?}");
    }
    assert_written_nowhere(&workspace, &["open-sesame", &CREDENTIALS[6..], TOKEN]);
}

#[test]
fn proxy_receives_only_app_requests() {
    let site = build_page_router("<h1>Welcome</h1><img src='http://tracker.test/pixel'>");
    let status = StatusCode::PROXY_AUTHENTICATION_REQUIRED;
    let proxy = Server::start(require_credentials(
        site,
        header::PROXY_AUTHORIZATION,
        status,
        header::PROXY_AUTHENTICATE,
    ));
    let lines = format!("{WELCOME}\nproxy: http://ada:${{PASS}}@127.0.0.1:{}", proxy.port());
    // Only the proxy can resolve this host name.
    let workspace = create_workspace("http://app.test", &lines);

    let wrong = workspace
        .run_qa_with_env(&["explore", "app.yaml"], &[("PASS", "no-way")])
        .assert_exit_code(3);
    assert!(wrong.stdout.contains("proxy authentication failed"), "{}", wrong.stdout);
    let env = [("PASS", "open-sesame")];
    workspace.run_qa_with_env(&["explore", "app.yaml"], &env).assert_exit_code(0);
    workspace.run_qa_with_env(&["verify", "qa-out", "--offline"], &env).assert_exit_code(0);
    for request in proxy.requests() {
        assert!(request.path.starts_with("http://app.test/"), "{request:?}");
    }
    assert_written_nowhere(&workspace, &["open-sesame"]);
}

/// Starts a TLS proxy to `app` with a self-signed certificate. It stops with the returned runtime.
fn start_tls_proxy(app: &Server) -> (tokio::runtime::Runtime, String) {
    qa::test_api::tls::install_crypto_provider();
    let certified_key = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = certified_key.signing_key.serialize_der().try_into().unwrap();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap().clone();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certified_key.cert.der().clone()], key).unwrap();
    let (acceptor, port) = (TlsAcceptor::from(Arc::new(config)), app.port());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let handshake = acceptor.accept(stream);
            tokio::spawn(async move {
                let mut app = tokio::net::TcpStream::connect(("127.0.0.1", port)).await?;
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut app).await
            });
        }
    });
    (runtime, url)
}

#[test]
fn rejects_self_signed_certificate_by_default() {
    let app = Server::start(build_page_router("<h1>Welcome</h1>"));
    let (_runtime, url) = start_tls_proxy(&app);
    let output =
        create_workspace(&url, WELCOME).run_qa(&["explore", "app.yaml"]).assert_exit_code(3);
    assert!(output.stdout.contains("ignore_https_errors"), "{}", output.stdout);
    assert!(app.requests().is_empty());

    let workspace = create_workspace(&url, &format!("{WELCOME}\nignore_https_errors: true"));
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
    workspace.run_qa(&["verify", "qa-out", "--offline"]).assert_exit_code(0);
}

#[test]
fn proxy_tunnels_to_https_app() {
    let app = Server::start(build_page_router("<h1>Welcome</h1>"));
    let (runtime, url) = start_tls_proxy(&app);
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let proxy = listener.local_addr().unwrap();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let address = url.replace("https://", "");
            tokio::spawn(async move {
                let (mut stream, mut head) = (BufReader::new(stream), String::new());
                while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
                assert!(head.starts_with("CONNECT app.test:443 "), "{head}");
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                let mut app = tokio::net::TcpStream::connect(address).await?;
                tokio::io::copy_bidirectional(&mut stream, &mut app).await
            });
        }
    });
    let lines = format!("{WELCOME}\nignore_https_errors: true\nproxy: http://{proxy}");
    let workspace = create_workspace("https://app.test", &lines);
    workspace.run_qa(&["explore", "app.yaml"]).assert_exit_code(0);
    workspace.run_qa(&["verify", "qa-out", "--offline"]).assert_exit_code(0);
}

#[test]
fn suggests_origins_line_for_blocked_resource() {
    let script = get("document.querySelector('h1').textContent = 'Welcome'");
    let cdn = Server::start(Router::new().route("/app.js", script));
    let app = Server::start(build_page_router(format!(
        "<h1></h1><script src='{}/app.js'></script>",
        cdn.url()
    )));
    let output =
        create_workspace(&app.url(), WELCOME).run_qa(&["explore", "app.yaml"]).assert_exit_code(1);
    assert!(output.stdout.contains("1 blocked"), "{}", output.stdout);
    assert_eq!(cdn.connection_count(), 0);

    let line =
        output.stdout.lines().map(str::trim).find(|line| line.starts_with("origins:")).unwrap();
    create_workspace(&app.url(), &format!("{WELCOME}\n{line}"))
        .run_qa(&["explore", "app.yaml"])
        .assert_exit_code(0);
}

#[test]
fn denies_unnamed_high_risk_control_without_terminal() {
    let form = "<form method=post><input aria-label=Note><button>Pay now</button></form>";
    let app = Server::start(build_page_router(form).route("/", axum::routing::post(Html("Paid"))));
    let steps = r#"goals: [do: ['Type "hello" into Note', Press Enter]]"#;
    let workspace = create_workspace(&app.url(), steps);
    let yes = std::fs::File::open(workspace.write("answers", "y\n")).unwrap();
    let output = workspace.build_qa_command(&["explore", "app.yaml"]).stdin(yes).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!(workspace.read_json("qa-out/run.json")["goals"][0]["status"], "blocked");
    assert!(app.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn offline_run_does_not_download_embedder() {
    let (app, hub) = (
        Server::start(build_page_router("<button>Pictures</button>")),
        Server::start(Router::new()),
    );
    let workspace = create_workspace(&app.url(), "goals: [Click photos]\ntimeout: 500ms");
    let home = workspace.path("home").display().to_string();
    let env = [
        ("HOME", &*home),
        ("XDG_CACHE_HOME", &home),
        ("QA_EMBEDDER", ""),
        ("HF_ENDPOINT", &hub.url()),
    ];

    let output =
        workspace.run_qa_with_env(&["explore", "app.yaml", "--offline"], &env).assert_exit_code(1);
    assert!(output.stdout.contains("--offline forbids"), "{}", output.stdout);
    assert_eq!(hub.connection_count(), 0);

    let output = workspace.run_qa_with_env(&["explore", "app.yaml"], &env);
    assert!(output.stderr.contains("Downloading the embedder"), "{output:?}");
    assert_ne!(hub.connection_count(), 0);
}
