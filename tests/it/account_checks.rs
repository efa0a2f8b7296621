//! Roaming tests account forms with a generated account, never with the scenario's account.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Form, Router,
    extract::State,
    http::HeaderMap,
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use parking_lot::Mutex;
use serde_json::json;

use crate::support::{Server, Workspace, findings::assert_findings};

/// Each account's password and town, by its name.
type Accounts = Arc<Mutex<HashMap<String, [String; 2]>>>;
type FormFields = Form<HashMap<String, String>>;

const MENU: &str = "<nav><a href=/profile>Profile</a> <a href=/password>Change password</a></nav>
    <form method=post action=/out><button>Sign out</button></form>";

fn render_field(label: &str, name: &str, attributes: &str) -> String {
    format!("<p><label>{label} <input name={name} {attributes}></label></p>")
}

fn render_form(title: &str, action: &str, fields: &[String], button: &str) -> String {
    let fields = fields.concat();
    format!(
        "<h1>{title}</h1><form method=post action={action}>{fields}<button>{button}</button></form>"
    )
}

fn render_auth_form(title: &str, action: &str) -> String {
    let fields = [
        render_field("Username", "name", "required"),
        render_field("Password", "new", "type=password required"),
    ];
    render_form(title, action, &fields, title)
}

fn get_user_name(headers: &HeaderMap) -> Option<&str> {
    headers.get("cookie")?.to_str().ok()?.strip_prefix("name=").filter(|name| !name.is_empty())
}

fn start_session(name: &str) -> Response {
    ([("set-cookie", format!("name={name}"))], Redirect::to("/")).into_response()
}

/// Builds an app that truncates the town, and changes a password without checking the old one.
fn build_app(accounts: Accounts) -> Router {
    let home = async |headers: HeaderMap| match get_user_name(&headers) {
        Some(_) => Html(format!("{MENU}<h1>Home</h1>")),
        None => Html(format!("{}<a href=/up>Register</a>", render_auth_form("Sign in", "/in"))),
    };
    let sign_in = async |State(all): State<Accounts>, Form(submitted): FormFields| match all
        .lock()
        .get(&submitted["name"])
        .is_some_and(|[password, _]| *password == submitted["new"])
    {
        true => start_session(&submitted["name"]),
        false => {
            Html(format!("<p role=alert>Wrong password</p>{}", render_auth_form("Sign in", "/in")))
                .into_response()
        }
    };
    let sign_up = async |State(all): State<Accounts>, Form(submitted): FormFields| {
        all.lock().insert(submitted["name"].clone(), [submitted["new"].clone(), "Bergen".into()]);
        start_session(&submitted["name"])
    };
    let profile = async |State(all): State<Accounts>, headers: HeaderMap| {
        let town = all.lock()[get_user_name(&headers).unwrap()][1].clone();
        let value = format!("value='{}'", html_escape::encode_quoted_attribute(&town));
        Html(
            MENU.to_owned()
                + &render_form(
                    "Profile",
                    "/profile",
                    &[render_field("Town", "town", &value)],
                    "Save",
                ),
        )
    };
    let save =
        async |State(all): State<Accounts>, headers: HeaderMap, Form(submitted): FormFields| {
            all.lock().get_mut(get_user_name(&headers).unwrap()).unwrap()[1] =
                submitted["town"].chars().take(12).collect();
            Redirect::to("/profile")
        };
    let fields = [("Old password", "old"), ("New password", "new")];
    let fields = fields.map(|(label, name)| render_field(label, name, "type=password"));
    let password =
        Html(MENU.to_owned() + &render_form("Change password", "/password", &fields, "Save"));
    let change = async |State(all): State<Accounts>,
                        headers: HeaderMap,
                        Form(submitted): FormFields| {
        all.lock().get_mut(get_user_name(&headers).unwrap()).unwrap()[0] = submitted["new"].clone();
        Html(format!("{MENU}<p role=status class=success>Password updated</p>"))
    };
    Router::new()
        .route("/", get(home))
        .route("/in", post(sign_in))
        .route("/out", post(async || start_session("")))
        .route("/up", get(Html(render_auth_form("Register", "/up"))).post(sign_up))
        .route("/profile", get(profile).post(save))
        .route("/password", get(password).post(change))
        .with_state(accounts)
}

#[test]
fn modifies_only_generated_account() {
    let own = ["river-stone-41".to_owned(), "Ghent".to_owned()];
    let accounts = Accounts::new(Mutex::new(HashMap::from([("tester".into(), own.clone())])));
    let (server, workspace) = (Server::start(build_app(accounts.clone())), Workspace::new());
    let scenario = json!({
        "url": server.url(), "explore": "5m", "disposable": true, "setup": "Sign in",
        "data": { "Username": "tester" }, "secrets": { "Password": own[0] },
    });
    workspace.write("app.yaml", scenario.to_string());
    workspace.run_qa(&["explore", "app.yaml", "--out", "out"]).assert_exit_code(1);
    assert_findings(
        &workspace.read_json("out/run.json")["findings"],
        &[
            ("account", "wrong-current-password-accepted", &["Change password", "Old password"]),
            ("account", "field-not-saved", &["Profile", "Town"]),
        ],
    );
    assert_eq!(accounts.lock()["tester"], own);
}
