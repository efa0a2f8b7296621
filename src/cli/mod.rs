//! The command-line front end: parses arguments, calls the runner and prints results.

mod browser;
mod chat;
mod check;
mod completions;
mod connection;
mod console;
mod demo;
mod doctor;
mod explore;
mod extension;
mod flags;
mod generate;
mod history;
mod init;
mod lab;
mod login;
mod mcp;
mod model;
mod progress;
mod report;
mod schema;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use crate::{
    failure::{ExitStatus, Failure},
    logging::init_logging,
};

/// Explores a web app in Chromium within guardrails, and writes Playwright specs and JUnit
/// reports.
#[derive(Parser)]
#[command(name = "qa", version, after_help = EXIT_STATUS)]
enum CliCommand {
    Explore(Box<explore::ExploreArgs>),
    Chat(Box<chat::ChatArgs>),
    Check(check::CheckArgs),
    Verify(verify::VerifyArgs),
    Generate(generate::GenerateArgs),
    Report(report::ReportArgs),
    Init(init::InitArgs),
    Login(login::LoginArgs),
    Doctor(doctor::DoctorArgs),
    Console(Box<console::ConsoleArgs>),
    History(history::HistoryArgs),
    Mcp(Box<mcp::McpArgs>),
    Extension(extension::ExtensionArgs),
    Lab(lab::LabArgs),
    Demo(demo::DemoArgs),
    Schema(schema::SchemaArgs),
    Completions(completions::CompletionsArgs),
}

const EXIT_STATUS: &str = "Exit status:
  0  every goal passed and no bug was found
  1  a goal failed or was blocked, or a bug was found
  2  the call or the scenario is wrong
  3  the browser, app or model could not be used";

pub fn main() -> ExitCode {
    let command = CliCommand::parse();
    let runtime = tokio::runtime::Runtime::new().expect("the system starts threads");
    let exit = runtime.block_on(dispatch_command(command)).unwrap_or_else(|failure: Failure| {
        eprintln!("{:?}", failure.report);
        failure.exit
    });
    // A prompt may still be waiting on standard input.
    runtime.shutdown_background();
    ExitCode::from(exit as u8)
}

async fn dispatch_command(command: CliCommand) -> Result<ExitStatus, Failure> {
    init_logging()?;
    match command {
        CliCommand::Explore(args) => explore::run_command(*args).await,
        CliCommand::Chat(args) => chat::run_command(*args).await,
        CliCommand::Check(args) => check::run_command(args).await,
        CliCommand::Verify(args) => verify::run_command(args).await,
        CliCommand::Generate(args) => generate::run_command(args).await,
        CliCommand::Report(args) => report::run_command(args).await,
        CliCommand::Init(args) => init::run_command(args).await,
        CliCommand::Login(args) => login::run_command(args).await,
        CliCommand::Doctor(args) => doctor::run_command(args).await,
        CliCommand::Console(args) => console::run_command(*args).await,
        CliCommand::History(args) => history::run_command(args).await,
        CliCommand::Mcp(args) => mcp::run_command(*args).await,
        CliCommand::Extension(args) => extension::run_command(args).await,
        CliCommand::Lab(args) => lab::run_command(args).await,
        CliCommand::Demo(args) => demo::run_command(args).await,
        CliCommand::Schema(args) => schema::run_command(args).await,
        CliCommand::Completions(args) => completions::run_command(args).await,
    }
}
