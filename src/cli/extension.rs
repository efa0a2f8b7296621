use std::path::{Path, PathBuf};

use crate::{
    browser::extension::{ExtensionInstallation, accept_connection, write_extension},
    failure::{ExitStatus, Failure},
    guard::escape_for_terminal,
    runner::launcher::get_pairing_directory,
};

/// Writes the browser extension that `--own-browser` works through, and pairs it.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("job").required(true).multiple(true)))]
pub struct ExtensionArgs {
    /// Write the unpacked extension to this directory, or update it there.
    #[arg(long, value_name = "DIR", group = "job")]
    out: Option<PathBuf>,
    /// The port on 127.0.0.1 that the extension connects to. Default: a free one, chosen the first time.
    #[arg(long, value_name = "N", requires = "out", value_parser = clap::value_parser!(u16).range(1024..))]
    port: Option<u16>,
    /// Revoke the pairing, so that the next connection requires clicking Allow again.
    #[arg(long, group = "job")]
    revoke: bool,
    /// Pair now, not on first use, or check that the pairing works.
    #[arg(long, group = "job")]
    pair: bool,
}

pub async fn run_command(args: ExtensionArgs) -> Result<ExitStatus, Failure> {
    let home = get_pairing_directory().map_err(Failure::unusable)?;
    let to_usage_error =
        |error: anyhow::Error| Failure::usage(escape_for_terminal(&format!("{error:#}")));
    if let Some(out) = &args.out {
        install_extension(&home, out, args.port).map_err(to_usage_error)?;
    }
    if args.revoke {
        revoke_pairing(&home).map_err(to_usage_error)?;
    }
    if args.pair {
        accept_connection(&home, &|text| eprintln!("{text}")).await.map_err(Failure::unusable)?;
        println!("Paired. Next: qa explore SCENARIO --own-browser");
    }
    Ok(ExitStatus::Passed)
}

fn install_extension(
    home: &Path,
    output_directory: &Path,
    port: Option<u16>,
) -> anyhow::Result<()> {
    let mut installation =
        ExtensionInstallation::load(home)?.map_or_else(ExtensionInstallation::new, Ok)?;
    installation.port = port.unwrap_or(installation.port);
    write_extension(output_directory, &installation)?;
    installation.save(home)?;
    println!(
        "Wrote the extension to {}. It holds a secret, so keep it out of version control.\n\
         1. In your browser, open chrome://extensions and turn on Developer mode.\n\
         2. Click \"Load unpacked\" and choose that folder. If it is loaded already, reload it.\n\
         3. Pin it to the toolbar, so that you see its badge.\n\
         4. Run: qa extension --pair",
        escape_for_terminal(&std::path::absolute(output_directory)?.display().to_string())
    );
    Ok(())
}

fn revoke_pairing(home: &Path) -> anyhow::Result<()> {
    if let Some(mut installation) = ExtensionInstallation::load(home)?
        && installation.unpair()
    {
        installation.save(home)?;
        println!("The pairing is revoked.");
    } else {
        println!("There is no pairing to revoke.");
    }
    Ok(())
}
