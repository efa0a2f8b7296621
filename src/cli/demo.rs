use std::{
    fs::{
        File, {self},
    },
    io::{ErrorKind, Write},
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
};

use anyhow::Context;
use console::style;
use tokio::process::Command;

use crate::{
    failure::{ExitStatus, Failure},
    output,
    report::{FindingEntry, VerificationVerdict, sanitize_text},
};

const SCENARIO: &str = include_str!("../../scenarios/exploratory.yaml");
const BUG_FLAGS: &str = "--bug checkout-validates-only-name";

/// Finds an injected bug in the bundled shop, and reproduces it with a spec.
#[derive(clap::Args)]
pub struct DemoArgs {
    /// The directory for the scenario and both runs.
    #[arg(long, value_name = "DIR", default_value = "qa-demo")]
    out: PathBuf,
    /// Download nothing.
    #[arg(long)]
    offline: bool,
}

pub async fn run_command(DemoArgs { out, offline }: DemoArgs) -> Result<ExitStatus, Failure> {
    let scenario = write_scenario(&out).map_err(Failure::usage)?;
    let free_address =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
    let runner =
        SubcommandRunner { port: free_address.map_err(Failure::unusable)?.port(), offline };
    let [scenario, clean, faulty] =
        [scenario, out.join("clean"), out.join("bug")].map(|path| path.display().to_string());

    print_heading("1. Explore the clean shop");
    runner.run_subcommand("", &["explore", &scenario, "--out", &clean]).await?;
    if !output::read_results(Path::new(&clean))?.run.has_passed() {
        return Ok(report_failure("The run on the clean shop did not pass."));
    }

    print_heading("2. Explore the shop whose checkout validates only the name");
    runner.run_subcommand(BUG_FLAGS, &["explore", &scenario, "--out", &faulty]).await?;
    let bugs = read_reproduced_bugs(&faulty)?;
    if bugs.is_empty() {
        return Ok(report_failure("No bug was found."));
    }
    for spec in bugs.iter().filter_map(|bug| bug.recording.spec.as_ref()) {
        let path = Path::new(&faulty).join(spec);
        print_heading(&path.display().to_string());
        print!("{}", sanitize_text(&fs::read_to_string(&path).map_err(Failure::usage)?));
    }

    let verify = ["verify", &faulty, "--bugs"];
    if which::which("node").is_err() {
        print_heading(
            "To see the spec fail with the bug and pass without, install Node.js and run:",
        );
        println!(
            "{}\n{}",
            format_command_line(BUG_FLAGS, &verify),
            format_command_line("", &verify)
        );
        return Ok(ExitStatus::Passed);
    }
    for (title, flags, expected) in [
        ("3. The spec fails while the bug is there", BUG_FLAGS, VerificationVerdict::Reproduces),
        ("4. The same spec passes on the clean shop", "", VerificationVerdict::Fixed),
    ] {
        print_heading(title);
        runner.run_subcommand(flags, &verify).await?;
        let has_expected_verdict = |bug: &FindingEntry| {
            bug.recording.verified.iter().any(|verification| verification.verdict == expected)
        };
        if !read_reproduced_bugs(&faulty)?.iter().all(has_expected_verdict) {
            return Ok(report_failure(&format!("The verdict should be \"{}\".", expected.label())));
        }
    }
    print_heading("qa found the bug, and its spec tells the faulty shop from the clean one.");
    Ok(ExitStatus::Passed)
}

/// Writes the demo scenario into `out` and returns its path. An existing file is kept, because
/// the user may have edited it.
fn write_scenario(out: &Path) -> anyhow::Result<PathBuf> {
    let path = out.join("lab.yaml");
    let written = fs::create_dir_all(out).and_then(|()| match File::create_new(&path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        // Skip the header comments, which refer to the repository.
        file => {
            let lines = SCENARIO.split_inclusive('\n').skip_while(|line| line.starts_with('#'));
            file?.write_all(lines.collect::<String>().as_bytes())
        }
    });
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

fn read_reproduced_bugs(directory: &str) -> Result<Vec<FindingEntry>, Failure> {
    let findings = output::read_results(Path::new(directory))?.run.findings.into_iter();
    Ok(findings
        .filter(|finding| finding.is_open_bug() && finding.recording.spec.is_some())
        .collect())
}

fn print_heading(text: &str) {
    println!("\n{}", style(text).bold());
}

fn report_failure(reason: &str) -> ExitStatus {
    eprintln!("\nThe demonstration did not go as it should. {reason}");
    ExitStatus::Failed
}

fn format_command_line(lab_flags: &str, args: &[&str]) -> String {
    let quote_argument = |argument: &str| match argument
        .chars()
        .all(|character| character.is_alphanumeric() || "-_./".contains(character))
    {
        true => argument.to_owned(),
        false => format!("'{}'", argument.replace('\'', r"'\''")),
    };
    let flags = (!lab_flags.is_empty()).then(|| format!("LAB_FLAGS={}", quote_argument(lab_flags)));
    let arguments = flags
        .into_iter()
        .chain(["qa".into()])
        .chain(args.iter().map(|argument| quote_argument(argument)));
    arguments.collect::<Vec<_>>().join(" ")
}

/// Runs each demo stage as a `qa` subprocess and prints its command line for the user to repeat.
struct SubcommandRunner {
    port: u16,
    offline: bool,
}

impl SubcommandRunner {
    async fn run_subcommand(&self, lab_flags: &str, args: &[&str]) -> Result<(), Failure> {
        println!("{}", style(format!("$ {}", format_command_line(lab_flags, args))).dim());
        let mut qa = Command::new(std::env::current_exe().map_err(Failure::unusable)?);
        qa.args(args).args(self.offline.then_some("--offline"));
        qa.env("LAB_PORT", self.port.to_string()).env("LAB_FLAGS", lab_flags);
        let status = qa.env_remove("LAB_PASSWORD").status().await.map_err(Failure::unusable)?;
        let error_message =
            format!("The demonstration stops, as `qa {}` could not do its job.", args[0]);
        match status.code() {
            Some(0 | 1) => Ok(()),
            Some(2) => Err(Failure::usage(error_message)),
            _ => Err(Failure::unusable(error_message)),
        }
    }
}
