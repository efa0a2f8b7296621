use std::{
    io::{ErrorKind, IsTerminal},
    net::Ipv4Addr,
    time::Duration,
};

use reqwest::StatusCode;
use tokio::net::TcpListener;

use crate::{
    failure::{ExitStatus, Failure},
    lab::{
        Bug, EMAIL, PASSWORD, ShopVariant, {self},
    },
};

const RESET_TIMEOUT: Duration = Duration::from_secs(10);

/// Serve the bundled shop, a sample app for testing qa
#[derive(clap::Args)]
#[command(after_help = format_sign_in_hint())]
pub struct LabArgs {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 3000)]
    port: u16,
    /// Enable one bug; --list-bugs lists the names
    #[arg(long, value_name = "NAME", hide_possible_values = true)]
    bug: Option<Bug>,
    /// Serve a redesign with different names, layout and markup, and the same behaviour
    #[arg(long)]
    redesign: bool,
    /// List the bugs, and exit
    #[arg(long, exclusive = true)]
    list_bugs: bool,
    /// Reset the data of the lab that listens on the port, and exit
    #[arg(long, conflicts_with_all = ["bug", "redesign"])]
    reset: bool,
}

pub async fn run_command(args: LabArgs) -> Result<ExitStatus, Failure> {
    if args.list_bugs {
        let lines = Bug::all().iter().map(|bug| format!("{bug:32}{}\n", bug.get_summary()));
        print!("{}", lines.collect::<String>());
    } else if args.reset {
        reset_lab(args.port).await?;
    } else {
        serve_lab(args.port, ShopVariant { bug: args.bug, redesign: args.redesign }).await?;
    }
    Ok(ExitStatus::Passed)
}

async fn reset_lab(port: u16) -> Result<(), Failure> {
    crate::tls::install_crypto_provider();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let client = client.redirect(reqwest::redirect::Policy::none()).timeout(RESET_TIMEOUT);
    let url = format!("http://127.0.0.1:{port}{}", lab::RESET_PATH);
    match client.build().map_err(Failure::unusable)?.post(url).send().await {
        Ok(response) if response.status() == StatusCode::NO_CONTENT => Ok(()),
        _ => Err(Failure::unusable(format!(
            "no lab answers on port {port}. Start one with `qa lab --port {port}`."
        ))),
    }
}

async fn serve_lab(port: u16, variant: ShopVariant) -> Result<(), Failure> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        Failure::unusable(match error.kind() {
            ErrorKind::AddrInUse => format!(
                "port {port} is already in use. Stop what is using it, or pick another with --port."
            ),
            _ => format!("cannot listen on 127.0.0.1:{port}: {error}"),
        })
    })?;
    let address = listener.local_addr().map_err(Failure::unusable)?;
    println!("The lab is at http://{address}");
    // Under `serve:` this output may be kept, and the password is that scenario's secret.
    if std::io::stdout().is_terminal() {
        println!("{} Ctrl-C stops it.", format_sign_in_hint());
    }
    axum::serve(listener, lab::build_variant_router(lab::load_products(), variant))
        .await
        .map_err(Failure::unusable)
}

fn format_sign_in_hint() -> String {
    format!("Sign in as {EMAIL} with the password {PASSWORD}.")
}
