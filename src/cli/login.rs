use std::path::PathBuf;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::{connection::ConnectionArgs, explore::install_interrupt_handler};
use crate::{
    failure::{ExitStatus, Failure},
    guard::escape_for_terminal,
    runner::login::record_login,
};

/// Opens a browser for a manual sign-in, and saves the session for `--storage-state`.
#[derive(clap::Args)]
pub struct LoginArgs {
    #[command(flatten)]
    connection: ConnectionArgs,
    /// The file to write, which only its owner can read.
    #[arg(long, value_name = "FILE", default_value = "sign-in.json")]
    out: PathBuf,
}

pub async fn run_command(args: LoginArgs) -> Result<ExitStatus, Failure> {
    let interrupt = install_interrupt_handler();
    let login_future = record_login(args.connection.into_scenario(), &args.out, wait_for_enter);
    let Some(state) = interrupt.run_until_cancelled(login_future).await.transpose()? else {
        return Err(Failure::unusable("Interrupted, so nothing was saved."));
    };
    let file = escape_for_terminal(&shell_words::quote(&args.out.to_string_lossy()));
    println!(
        "Saved {file} (cookies: {}, origins with local storage: {}).\n\
         It is as good as a password: keep it out of version control.\n\
         Next: qa explore SCENARIO --storage-state {file}",
        state.cookies.len(),
        state.origins.len()
    );
    Ok(ExitStatus::Passed)
}

/// Waits for Enter. At end of input it never returns, so only closing the window ends the login.
async fn wait_for_enter() {
    eprintln!("Sign in in the browser. Then press Enter here, or close its window.");
    let line = BufReader::new(tokio::io::stdin()).lines().next_line().await;
    if !matches!(line, Ok(Some(_))) {
        std::future::pending::<()>().await;
    }
}
