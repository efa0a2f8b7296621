use std::{
    net::{IpAddr, Ipv4Addr},
    path::PathBuf,
};

use url::Url;

use super::{
    browser::{BrowserArgs, has_display},
    explore::install_interrupt_handler,
    flags::{DownloadArgs, TemplateArgs},
};
use crate::{
    failure::{ExitStatus, Failure},
    guard::escape_for_terminal,
    http_access::HttpAccessControl,
    mcp::{
        HttpOptions,
        backend::{McpOptions, SharedState, read_secrets},
        serve_mcp,
    },
    runner::{launcher::validate_session_settings, load::load_scenario},
    scenario::{Origins, from_url, parse_guardrail, parse_origin, parse_url},
};

const EDGE_EXECUTABLES: [&str; 4] = [
    "microsoft-edge",
    "msedge",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

/// Serves a guarded, recording browser over MCP, with Playwright MCP's tools.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fence").multiple(true))]
pub struct McpArgs {
    /// The directory for saved tests, files and downloads.
    #[arg(long, alias = "out", value_name = "DIR", default_value = "qa-mcp")]
    output_dir: PathBuf,
    /// The maximum number of tokens of a page in one reply.
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(200..))]
    page_tokens: u32,
    #[command(flatten)]
    download: DownloadArgs,
    #[command(flatten)]
    rendering: TemplateArgs,

    /// Take the app, its setup, secrets and rules from this file. Its goals are not run.
    #[arg(long, value_name = "FILE", help_heading = "Guard", group = "fence")]
    scenario: Option<PathBuf>,
    /// The app's URL. With no origins given, the first one that a client opens is its fence.
    #[arg(long, value_parser = parse_url, help_heading = "Guard", group = "fence")]
    url: Option<Url>,
    /// Origins that the browser may reach, separated by semicolons, or `any`.
    #[arg(
        long,
        value_name = "ORIGINS",
        value_delimiter = ';',
        help_heading = "Guard",
        group = "fence"
    )]
    allowed_origins: Vec<String>,
    /// A rule such as 'Do not click "Place order"'. May be repeated.
    #[arg(long, value_name = "RULE", help_heading = "Guard")]
    guardrail: Vec<String>,
    /// A high-risk control that may be clicked without confirmation. May be repeated.
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Guard")]
    allow: Vec<String>,
    /// Treat the app's data as disposable, which allows qa to modify it.
    #[arg(long, help_heading = "Guard", requires = "fence")]
    disposable: bool,
    /// A dotenv file of secrets, which a client types by name and never sees.
    #[arg(long, value_name = "FILE", help_heading = "Guard")]
    secrets: Option<PathBuf>,

    /// Serve streamable HTTP at /mcp on this port, instead of standard input and output.
    #[arg(long, value_name = "N", help_heading = "HTTP")]
    port: Option<u16>,
    /// The IP address to listen on. A non-loopback address requires a token.
    #[arg(long, value_name = "ADDRESS", value_parser = parse_listen_address, requires = "port", help_heading = "HTTP")]
    host: Option<IpAddr>,
    /// Additional host names to accept in requests, such as host.docker.internal.
    #[arg(long, value_name = "HOSTS", value_delimiter = ',', num_args = 1.., requires = "port", help_heading = "HTTP")]
    allowed_hosts: Vec<String>,
    /// The token that clients must send as `Authorization: Bearer TOKEN`.
    #[arg(long, env = "QA_MCP_TOKEN", hide_env_values = true, help_heading = "HTTP")]
    token: Option<String>,

    #[command(flatten)]
    launch: BrowserArgs,
    /// Run the browser headless. Default: headed if a display is available.
    #[arg(long, conflicts_with = "headed")]
    headless: bool,
    /// chromium, chrome or msedge.
    #[arg(long, value_name = "NAME")]
    browser: Option<String>,
    /// Accept a self-signed certificate.
    #[arg(long)]
    ignore_https_errors: bool,
    /// Always enabled: the browser profile is never persisted.
    #[arg(long)]
    isolated: bool,
    /// Accepted for compatibility with Playwright MCP. qa reports unsupported capabilities.
    #[arg(long, value_name = "CAPS", value_delimiter = ',')]
    caps: Vec<String>,
    #[arg(
        long = "user-data-dir",
        aliases = ["blocked-origins", "config", "extension", "init-page", "init-script", "shared-browser-context", "allow-unrestricted-file-access"],
        hide = true, num_args = 0..=1, default_missing_value = "",
    )]
    unsupported: Option<String>,
}

fn parse_listen_address(text: &str) -> Result<IpAddr, &'static str> {
    if text == "localhost" {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        text.parse().map_err(|_| "Write an IP address, such as 0.0.0.0.")
    }
}

/// Prints `text` to standard error, because standard output carries the protocol.
fn print_notice(text: &str) {
    eprintln!("{}", escape_for_terminal(text));
}

pub async fn run_command(args: McpArgs) -> Result<ExitStatus, Failure> {
    if args.unsupported.is_some() {
        return Err(Failure::usage(
            "Playwright MCP's profiles, configuration files, scripts, extension, block list and shared access are not \
             supported. Use --storage-state or --own-browser for a sign-in, and --scenario or --allowed-origins for rules.",
        ));
    }
    let http_options = args.port.map(|port| {
        let host = args.host.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let access_control =
            HttpAccessControl::new(host, args.allowed_hosts.clone(), args.token.clone())?;
        Ok(HttpOptions { address: (host, port).into(), access_control })
    });
    let (http_options, token_budget) = (http_options.transpose()?, args.page_tokens as usize);
    for capability in
        args.caps.iter().filter(|capability| !matches!(&***capability, "core" | "tabs"))
    {
        print_notice(&format!(
            "The capability \"{capability}\" is not supported, so its tools are not offered."
        ));
    }
    serve_mcp(
        SharedState::new(build_options(args)?),
        token_budget,
        http_options,
        install_interrupt_handler(),
    )
    .await?;
    Ok(ExitStatus::Passed)
}

fn build_options(args: McpArgs) -> Result<McpOptions, Failure> {
    let has_base_url = args.scenario.is_some() || args.url.is_some();
    let (mut browser, overrides) = args.launch.into_options(args.url, args.disposable);
    if browser.own_browser
        && !has_base_url
        && args.allowed_origins.iter().all(|origin| origin.trim().is_empty())
    {
        return Err(Failure::usage(
            "With --own-browser, a client could open any site that you are signed in to. \
             Name the app with --url, --scenario or --allowed-origins.",
        ));
    }
    browser.headed |= has_display() && !args.headless;
    match args.browser.as_deref() {
        None | Some("chromium" | "chrome") => {}
        Some("msedge") => {
            let executable = browser
                .executable
                .or_else(|| EDGE_EXECUTABLES.iter().find_map(|name| which::which(name).ok()));
            browser.executable = Some(executable.ok_or_else(|| {
                Failure::unusable("Edge was not found. Name it with --executable-path.")
            })?);
        }
        Some(other) => {
            return Err(Failure::usage(format!(
                "--browser {} is not supported: qa drives chromium, chrome or msedge.",
                escape_for_terminal(other)
            )));
        }
    }

    let mut scenario = match &args.scenario {
        Some(path) => load_scenario(path, &overrides)?,
        None => from_url("http://unset.invalid".parse().expect("it is a URL"), &overrides),
    };
    (scenario.goals, scenario.explore) = (Vec::new(), None);
    scenario.allow.extend(args.allow);
    scenario.access.ignore_https_errors |= args.ignore_https_errors;
    scenario
        .secrets
        .extend(args.secrets.as_deref().map(read_secrets).transpose()?.unwrap_or_default());
    for rule in &args.guardrail {
        let to_usage_error = |help| {
            Failure::usage(format!(
                "The guardrail `{}` cannot be enforced. {help}",
                escape_for_terminal(rule)
            ))
        };
        scenario.guardrails.extend(parse_guardrail(rule).map_err(to_usage_error)?);
    }
    for origin in
        args.allowed_origins.iter().map(|origin| origin.trim()).filter(|origin| !origin.is_empty())
    {
        match &mut scenario.origins {
            Origins::Listed(listed) if !matches!(origin, "any" | "*") => {
                listed.extend(parse_allowed_origins(origin)?)
            }
            origins => *origins = Origins::Any,
        }
    }
    validate_session_settings(&scenario)?;
    browser.apply_to_scenario(&mut scenario);
    let private_files = [args.scenario, args.secrets, scenario.access.storage_state.clone()];
    Ok(McpOptions {
        scenario,
        has_base_url,
        browser,
        output_directory: args.output_dir,
        templates: args.rendering.templates,
        offline: args.download.offline,
        private_files: private_files.into_iter().flatten().collect(),
        notify: print_notice,
    })
}

/// Parses `text` as origins. As in Playwright MCP, a bare host means both HTTP and HTTPS.
fn parse_allowed_origins(text: &str) -> Result<Vec<Url>, Failure> {
    let urls = match text.contains("://") {
        true => vec![text.to_owned()],
        false => vec![format!("https://{text}"), format!("http://{text}")],
    };
    let origins: Result<_, _> = urls.iter().map(|url| parse_origin(url)).collect();
    origins.map_err(|help| {
        Failure::usage(format!(
            "--allowed-origins cannot take {}. {help}",
            escape_for_terminal(text)
        ))
    })
}
